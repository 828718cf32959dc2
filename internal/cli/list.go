package cli

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/repo"
	"kmt/internal/report"
	"kmt/internal/target"
	"kmt/internal/usage"
)

type listOptions struct {
	roots  rootFlags
	hosts  hostFlags
	build  buildFlags
	apps   bool
	uses   []string
	unused bool
	output listFormat
}

type listFormat string

const (
	listText    listFormat = "text"
	listJSON    listFormat = "json"
	listTree    listFormat = "tree"
	listMermaid listFormat = "mermaid"
)

// drawer returns nil for a format that is no drawing.
func (f listFormat) drawer() func(io.Writer, []*usage.Node) error {
	switch f {
	case listTree:
		return report.Tree
	case listMermaid:
		return report.Mermaid
	}
	return nil
}

func newListCommand(streams Streams) *cobra.Command {
	o := listOptions{output: listText}
	cmd := &cobra.Command{
		Use:   "list [ROOT]",
		Short: "List the root overlays or the apps, what uses a file, or what is unused",
		Long: `List the root overlays under ROOT: each kustomization that no other includes and that is not a Component.
With --apps, show the tree of clusters and apps that Flux or Argo CD deploys.
That renders them, and exits 2 if one is broken.

With --base, list only those that the changes since the merge-base with a git revision affect, committed or not.
Those that the change adds or deletes are among them. Changed manifests that none reads are named on stderr.

With --uses, list the apps and root overlays that read a file or directory.
With --unused, list the manifests, patches and Components that none reads, and exit 1 if there are any.
-o tree and -o mermaid draw what includes what.`,
		Example: `  kmt list
  kmt list --apps
  kmt list --base origin/main -o json
  kmt list --uses base/deployment.yaml
  kmt list --unused
  kmt list --apps -o tree
  kmt list --include platform/base --exclude '**/examples'`,
		Args: atMostOne("directory"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), streams, cmd.Flags(), pathOrDot(args))
		},
	}
	choiceFlag(cmd, &o.output, "output", "o", "output format", listText, listJSON, listTree, listMermaid)
	cmd.Flags().BoolVar(&o.apps, "apps", false, "list the apps of Flux and Argo CD, and not the root overlays")
	cmd.Flags().StringArrayVar(&o.uses, "uses", nil,
		"list the apps and root overlays that read `PATH`, a file or a directory (repeatable)")
	cmd.Flags().BoolVar(&o.unused, "unused", false,
		"list the manifests, patches and Components that no app or root overlay reads")
	o.roots.add(cmd)
	o.build.addStock(cmd)
	o.build.addForApps(cmd, "for the charts of apps")
	o.hosts.add(cmd, "--apps and --base")
	return cmd
}

func (o *listOptions) run(ctx context.Context, streams Streams, flags *pflag.FlagSet, dir string) error {
	switch err := o.parse(flags); {
	case err != nil:
		return err
	case o.unused:
		return o.listUnused(ctx, streams, dir)
	case o.uses != nil:
		return o.listUsers(ctx, streams, dir)
	case o.apps:
		return o.listApps(ctx, streams, dir)
	}
	return o.listOverlays(ctx, streams, dir)
}

// parse refuses the flags that mean nothing together.
func (o *listOptions) parse(flags *pflag.FlagSet) error {
	switch {
	case o.unused && o.uses != nil:
		return usagef("--uses and --unused cannot be used together")
	case o.roots.base != "" && (o.unused || o.uses != nil):
		return usagef("%s is about the work tree as it is, so it takes no --base", given(flags, "uses", "unused")[0])
	case o.unused && o.apps:
		return usagef("--unused always counts both apps and root overlays, so it takes no --apps")
	case o.unused && o.output.drawer() != nil:
		return usagef("--unused has nothing to draw; use -o text or -o json")
	case slices.Contains(o.uses, ""):
		return usagef("--uses needs a path")
	}
	return o.hosts.parse(flags, o.apps && o.roots.base != "", "--apps and --base")
}

func (o *listOptions) listOverlays(ctx context.Context, streams Streams, dir string) error {
	chosen, err := o.roots.choose(ctx, streams, target.Scope{Dir: dir, Base: repo.Base{Plugins: true}}, target.Options{})
	if err != nil {
		return err
	}
	paths := []string{}
	for _, root := range chosen.Pairs {
		paths = append(paths, root.Slashed())
		if root.New == nil {
			streams.say(root.Slashed() + " is listed because the change deletes it")
		}
	}
	o.roots.summarise(streams, chosen, "overlay")
	if draw := o.output.drawer(); draw != nil {
		return draw(streams.Out, usage.Graph(chosen))
	}
	return o.writeNames(streams.Out, paths)
}

func (o *listOptions) writeNames(w io.Writer, names []string) error {
	if o.output == listJSON {
		return escape.JSON(w, names, "")
	}
	return report.Names(w, names)
}

func (o *listOptions) writeApps(w io.Writer, apps []app.Pair) error {
	if o.output == listJSON {
		return report.AppsJSON(w, apps)
	}
	return report.AppTree(w, apps)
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
	if draw := o.output.drawer(); draw != nil {
		err = draw(streams.Out, usage.Graph(chosen))
	} else {
		err = o.writeApps(streams.Out, pairs)
	}
	if err != nil {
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
