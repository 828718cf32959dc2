package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"kmt/internal/check"
	"kmt/internal/cluster"
	"kmt/internal/compare"
	"kmt/internal/config"
	"kmt/internal/diff"
	"kmt/internal/input"
	"kmt/internal/predict"
	"kmt/internal/realname"
	"kmt/internal/report"
)

type diffOptions struct {
	files     []string
	kustomize string
	recursive bool
	build     buildFlags

	selector string
	strict   bool
	ignore   []string
	compare  diff.Options
	output   diffOutput

	// The old side is one of these.
	live         liveFlags
	against      string
	againstStock bool
	base         baseFlags
}

func newDiffCommand(streams Streams) *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff [PATH]",
		Short: "Show what an apply would change",
		Long: `Show what applying PATH would change in the cluster, or how it differs from other manifests.
A ConfigMap or Secret with a hash in its name is compared with its previous generation.

PATH is built if it has a kustomization, and read as manifests if not; - is standard input.
With --app or --base, PATH is the root of a repository.
The exit code is 0 for no changes, 1 for changes, and 2 if the apply would fail or kmt cannot tell.`,
		Example: `  kmt diff overlays/prod
  kmt diff overlays/prod --prune -o plan
  helm template shop ./chart | kmt diff -
  kmt diff --app shop
  kmt diff --app '**' -o plan
  kmt diff overlays/prod --against overlays/staging
  kmt diff --base main -o plan
  kmt diff --base main --check -o markdown`,
		Args: atMostOne("path (-f can be repeated)"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, cmd.Flags(), args) },
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.files, "filename", "f", nil,
		"a file, directory or URL of manifests, or - for standard input (repeatable)")
	flags.StringVarP(&o.kustomize, "kustomize", "k", "", "a kustomization to build")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "read subdirectories too")
	flags.StringVarP(&o.selector, "selector", "l", "", "compare only the objects whose labels match")
	flags.StringVar(&o.against, "against", "", "compare with this overlay, directory or file, and not with a cluster")
	flags.BoolVar(&o.againstStock, "against-stock", false,
		"compare with the same build without --schema, and not with a cluster")
	flags.BoolVar(&o.strict, "strict", false, "exit 2 on a warning, or if a path is listed as not compared")
	outputFlags.add(cmd, func() {
		flags.StringArrayVar(&o.ignore, "ignore", nil, "hide a field, given as [KIND[/NAME]:]PATH (repeatable)")
		flags.BoolVar(&o.compare.ShowSecrets, "show-secrets", false, "show the values of Secrets")
		flags.BoolVar(&o.compare.ShowManagedFields, "show-managed-fields", false, "show metadata.managedFields")
		flags.BoolVar(&o.compare.NoPair, "no-pair", false, "compare objects by name alone")
		choiceFlag(cmd, &o.compare.Strategy, "target-selection-strategy", "",
			"pick the old generation as realname-diff does (default: the one in use)", realname.Only, realname.Latest)
		o.output.add(cmd)
	})
	o.live.add(cmd)
	o.base.add(cmd, &o.live.kube)
	o.build.add(cmd)
	o.build.addForApps(cmd, "for the charts of apps, and for --check")
	return cmd
}

func (o *diffOptions) run(ctx context.Context, streams Streams, flags *pflag.FlagSet, args []string) error {
	if err := o.parse(flags, args); err != nil {
		return err
	}
	if flags.Changed("base") || o.live.apps != nil || o.sources(args)[0].IsBuilt() {
		relaxGC()
	}
	result, found, err := o.result(ctx, streams, flags, args)
	if err != nil {
		return err
	}
	result.Notes = append(result.Notes, streams.fetcher.Notes()...)
	result.Warnings, result.Strict = streams.log.Flush(), o.strict
	return o.output.write(ctx, streams, report.WithCheck(result, found))
}

// result also returns the findings of --check, or nil.
func (o *diffOptions) result(
	ctx context.Context, streams Streams, flags *pflag.FlagSet, args []string,
) (*diff.Result, *check.Report, error) {
	apply, err := o.live.options(o.selector)
	if err != nil {
		return nil, nil, err
	}
	loader, err := o.build.loader(ctx, streams, o.recursive)
	if err != nil {
		return nil, nil, err
	}
	o.compare.Kinds = loader.Build.Schema.Table()
	if flags.Changed("base") {
		return o.review(ctx, streams, pathOrDot(args), loader)
	}
	result, err := o.compareInputs(ctx, streams, flags, args, loader, apply)
	return result, nil, err
}

func (o *diffOptions) compareInputs(
	ctx context.Context, streams Streams, flags *pflag.FlagSet, args []string, loader *input.Loader, apply predict.Options,
) (*diff.Result, error) {
	apply.Progress, apply.Log = streams.progress("comparing"), streams.log
	if o.live.apps != nil {
		return o.compareApps(ctx, streams, pathOrDot(args), loader.Build, apply)
	}
	settings, err := loadConfig(o.sources(args)[0].Path)
	if err != nil {
		return nil, err
	}
	o.ignoreAsIn(settings)
	c := compare.Comparer{Loader: loader, Sources: o.sources(args), Options: o.compare}
	switch {
	case flags.Changed("against"):
		return c.WithFiles(ctx, input.Source{Path: o.against})
	case o.againstStock && !c.Sources[0].IsBuilt():
		return nil, usagef("--against-stock needs a kustomization, and %s is not built", c.Sources[0])
	case o.againstStock:
		return c.WithStock(ctx)
	}
	return c.WithCluster(ctx, func() (*cluster.Connection, error) { return o.live.kube.connect(streams) }, apply)
}

// parse refuses flags that would have no effect, and reads those that have a syntax.
func (o *diffOptions) parse(flags *pflag.FlagSet, args []string) error {
	for _, name := range []string{"against", "kustomize"} {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
			return usagef("--%s needs a path", name)
		}
	}
	offline := given(flags, "against", "against-stock", "base")
	inputs := given(flags, "filename", "kustomize")
	unused := givenIn(o.live.set)
	if !o.base.check { // which can take its CRDs from a cluster
		unused = append(unused, givenIn(o.live.kube.set)...)
	}
	switch {
	case len(offline) > 1:
		return usagef("%s and %s cannot be used together", offline[0], offline[1])
	case len(offline) == 1 && unused != nil:
		return usagef("%s is for a diff with a cluster, and %s uses none", unused[0], offline[0])
	case len(inputs)+len(args) > 1:
		return usagef("give the input in one way: as PATH, with -f or with -k")
	case flags.Changed("filename") && len(o.files) == 0:
		return usagef("--filename needs a path")
	case flags.Changed("base") && inputs != nil:
		return usagef("--base takes the root of a tree of overlays as PATH, not %s", inputs[0])
	case o.againstStock && !flags.Changed("schema"):
		return usagef("--against-stock shows what --schema changes, so it needs --schema")
	}
	if err := o.live.parse(flags); err != nil {
		return err
	}
	if o.selector != "" {
		var err error
		o.compare.Selector, err = labels.Parse(o.selector)
		if err != nil {
			return usagef("--selector: %w", err)
		}
	}
	for _, text := range o.ignore {
		ignore, err := diff.ParseIgnore(text)
		if err != nil {
			return usagef("--ignore: %w", err)
		}
		o.compare.Ignore = append(o.compare.Ignore, ignore)
	}
	if err := o.output.parse(); err != nil {
		return err
	}
	o.compare.KeepUnchanged = o.output.external != nil
	return o.base.parse(flags)
}

// ignoreAsIn takes the fields to hide from a .kmt.yaml, unless there are flags for that.
func (o *diffOptions) ignoreAsIn(c *config.Config) {
	for i := 0; o.ignore == nil && i < len(c.Ignore); i++ {
		ignore, _ := diff.ParseIgnore(c.Ignore[i]) // vetConfig has seen it
		o.compare.Ignore = append(o.compare.Ignore, ignore)
	}
}

// given returns those of the named flags that are on the command line, as they are written there.
func given(flags *pflag.FlagSet, names ...string) []string {
	var found []string
	for _, name := range names {
		if flags.Changed(name) {
			found = append(found, "--"+name)
		}
	}
	return found
}

// givenIn is given for all the flags of a set.
func givenIn(set *pflag.FlagSet) []string {
	var names []string
	set.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return given(set, names...)
}

func (o *diffOptions) sources(args []string) []input.Source {
	switch {
	case o.files != nil:
		return input.Sources(input.Files, o.files...)
	case o.kustomize != "":
		return input.Sources(input.Kustomize, o.kustomize)
	}
	return input.Sources(input.Positional, pathOrDot(args))
}
