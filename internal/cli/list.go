package cli

import (
	"bytes"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kmt/internal/escape"
	"kmt/internal/repo"
	"kmt/internal/target"
)

type listOptions struct {
	roots  rootFlags
	output string
}

func newListCommand(streams Streams) *cobra.Command {
	o := listOptions{output: "text"}
	cmd := &cobra.Command{
		Use:   "list [ROOT]",
		Short: "List the root overlays, or those that a change affects",
		Long: `List the root overlays under ROOT: each kustomization that no other includes and that is not a Component.

With --base, list only those that read a file changed since the merge-base with a git revision, committed or not.
Overlays that the change adds or deletes are among them. Changed manifests that no overlay reads are named on stderr.`,
		Example: `  kmt list
  kmt list --base origin/main -o json
  kmt list --include platform/base --exclude '**/examples'`,
		Args: atMostOne("directory"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, pathOrDot(args)) },
	}
	choiceFlag(cmd, &o.output, "output", "o", "output format", "text", "json")
	o.roots.add(cmd)
	return cmd
}

func (o *listOptions) run(ctx context.Context, streams Streams, dir string) error {
	chosen, err := o.roots.choose(ctx, streams, dir, repo.Base{Plugins: true}, target.Options{})
	if err != nil {
		return err
	}
	paths := []string{}
	var text bytes.Buffer
	for _, root := range chosen.Pairs {
		path := root.Slashed()
		paths = append(paths, path)
		fmt.Fprintln(&text, escape.Line(path))
		if root.New == nil {
			streams.say(path + " is listed because the change deletes it")
		}
	}
	o.roots.summarise(streams, chosen)
	if o.output == "json" {
		return escape.JSON(streams.Out, paths, "")
	}
	_, err = text.WriteTo(streams.Out)
	return err
}
