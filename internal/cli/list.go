package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"kmt/internal/escape"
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
Overlays that the change adds or deletes are among them.`,
		Example: `  kmt list
  kmt list --base origin/main -o json
  kmt list --include platform/base --exclude '**/examples'`,
		Args: atMostOne("folder"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, pathOrDot(args)) },
	}
	choiceFlag(cmd, &o.output, "output", "o", "format", "text", "json")
	o.roots.add(cmd)
	return cmd
}

func (o *listOptions) run(ctx context.Context, streams Streams, dir string) error {
	roots, deleted, err := o.roots.roots(ctx, dir)
	if err != nil {
		return err
	}
	paths := []string{}
	var text bytes.Buffer
	for _, root := range roots {
		path := root.Slashed()
		paths = append(paths, path)
		fmt.Fprintln(&text, escape.Line(path))
		if deleted[root.Path] {
			fmt.Fprintf(streams.Err, "%s is listed because the change deletes it\n", escape.Line(path))
		}
	}
	if len(roots) == 0 {
		o.roots.sayNoneAffected(streams)
	}
	if o.output == "json" {
		return json.NewEncoder(streams.Out).Encode(paths)
	}
	_, err = text.WriteTo(streams.Out)
	return err
}

func (f *rootFlags) sayNoneAffected(streams Streams) {
	fmt.Fprintf(streams.Err, "No overlay is affected by the changes since %s.\n", escape.Line(f.base))
}
