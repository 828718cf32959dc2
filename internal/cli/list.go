package cli

import (
	"bytes"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/repo"
	"kmt/internal/report"
	"kmt/internal/target"
)

type listOptions struct {
	roots  rootFlags
	hosts  hostFlags
	build  buildFlags
	apps   bool
	output string
}

func newListCommand(streams Streams) *cobra.Command {
	o := listOptions{output: "text"}
	cmd := &cobra.Command{
		Use:   "list [ROOT]",
		Short: "List the root overlays or the apps, or those that a change affects",
		Long: `List the root overlays under ROOT: each kustomization that no other includes and that is not a Component.
With --apps, show the tree of clusters and apps that Flux or Argo CD deploys.
That renders them, and exits 2 if one is broken.

With --base, list only those that the changes since the merge-base with a git revision affect, committed or not.
Those that the change adds or deletes are among them. Changed manifests that none reads are named on stderr.`,
		Example: `  kmt list
  kmt list --apps
  kmt list --base origin/main -o json
  kmt list --include platform/base --exclude '**/examples'`,
		Args: atMostOne("directory"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), streams, cmd.Flags(), pathOrDot(args))
		},
	}
	choiceFlag(cmd, &o.output, "output", "o", "output format", "text", "json")
	cmd.Flags().BoolVar(&o.apps, "apps", false, "list the apps of Flux and Argo CD, and not the root overlays")
	o.roots.add(cmd)
	o.build.addStock(cmd)
	o.build.addForApps(cmd, "for the charts of apps")
	o.hosts.add(cmd, "--apps and --base")
	return cmd
}

func (o *listOptions) run(ctx context.Context, streams Streams, flags *pflag.FlagSet, dir string) error {
	if err := o.hosts.parse(flags, o.apps && o.roots.base != "", "--apps and --base"); err != nil {
		return err
	}
	if o.apps {
		return o.listApps(ctx, streams, dir)
	}
	chosen, err := o.roots.choose(ctx, streams, target.Scope{Dir: dir, Base: repo.Base{Plugins: true}}, target.Options{})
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
	o.roots.summarise(streams, chosen, "overlay")
	if o.output == "json" {
		return escape.JSON(streams.Out, paths, "")
	}
	_, err = text.WriteTo(streams.Out)
	return err
}

func (o *listOptions) listApps(ctx context.Context, streams Streams, dir string) error {
	relaxGC()
	scope := target.Scope{Dir: dir, Wants: target.Apps}
	if o.roots.base != "" {
		scope.Guard = o.hosts.guard(target.GuardsAll)
	}
	loader, err := o.build.loader(ctx, streams, false)
	if err != nil {
		return err
	}
	chosen, err := o.roots.choose(ctx, streams, scope, loader.Build)
	if err != nil {
		return err
	}
	var pairs []app.Pair
	for _, p := range chosen.Pairs {
		pairs = append(pairs, p.Apps())
	}
	write := report.AppTree
	if o.output == "json" {
		write = report.AppsJSON
	}
	if err := write(streams.Out, pairs); err != nil {
		return err
	}
	if files := chosen.Undeployed(); files != nil && o.roots.base == "" {
		streams.say("No entry point leads to the apps in " + diag.Some(files, 5) + ".")
	}
	apps, _ := chosen.Matching(nil) // only a glob can fail
	fails := sayProblems(streams, apps, false)
	o.roots.summarise(streams, chosen, "app")
	if fails {
		return exitCode(exitFailed)
	}
	return nil
}
