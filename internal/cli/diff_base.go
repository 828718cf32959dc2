package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/check"
	"kmt/internal/diff"
	"kmt/internal/input"
	"kmt/internal/repo"
	"kmt/internal/review"
	"kmt/internal/target"
)

// baseFlags are the flags of a diff with a git revision.
type baseFlags struct {
	roots   rootFlags
	hosts   hostFlags
	check   bool
	against checkFlags
}

func (f *baseFlags) add(cmd *cobra.Command, kube *kubeFlags) {
	f.roots.add(cmd)
	checkFlagGroup.add(cmd, func() {
		cmd.Flags().BoolVar(&f.check, "check", false,
			"with --base, also report the findings of kmt check that the change brings; a new error exits 2")
	})
	f.against.add(cmd, kube)
	base := cmd.Flags().Lookup("base")
	delete(base.Annotations, groupAnnotation) // it is one of the command's main modes
	base.Usage = "show what changed in each app and overlay under PATH since the merge-base " +
		"with this git revision; no cluster is used"
	f.hosts.add(cmd, "--base")
}

// parse runs for every kind of diff, so that it can refuse these flags without --base.
func (f *baseFlags) parse(flags *pflag.FlagSet) error {
	forCheck := given(flags, "skip", "crds", "schema-location", "schema-comments")
	switch own := given(flags, "include", "exclude"); {
	case f.check && f.roots.base == "":
		return usagef("--check needs --base; kmt check takes any other input")
	case forCheck != nil && !f.check:
		return usagef("%s needs --check", forCheck[0])
	case own != nil && f.roots.base == "" && !flags.Changed("app"):
		return usagef("%s needs --base or --app", own[0])
	case f.roots.base != "" && flags.Changed("recursive"):
		return usagef("--base always looks in subdirectories, so it takes no --recursive")
	}
	return f.hosts.parse(flags, f.roots.base != "", "--base")
}

// review also returns the findings of --check, or nil.
func (o *diffOptions) review(
	ctx context.Context, streams Streams, dir string, loader *input.Loader,
) (*diff.Result, *check.Report, error) {
	if err := o.base.against.parse(streams, &o.build); err != nil {
		return nil, nil, err
	}
	scope := target.Scope{
		Dir: dir, Base: repo.Base{Plugins: loader.Build.Plugins}, Wants: target.Everything, NeedsAll: o.base.check,
		ShowSecrets: o.compare.ShowSecrets, Guard: o.base.hosts.guard(target.GuardsAll),
	}
	selection, err := o.base.roots.choose(ctx, streams, scope, loader.Build)
	if err != nil {
		return nil, nil, err
	}
	built := selection.Pairs
	if o.base.check { // it may ask the others for a CRD
		built = slices.Concat(built, selection.Unaffected)
	}
	remove, err := selection.Isolate(ctx, built)
	defer remove()
	if err != nil {
		return nil, nil, err
	}
	o.ignoreAsIn(selection.Config)
	result, err := review.Run(ctx, selection, review.Options{
		Options: o.compare, ExcusesBroken: o.base.check, Log: streams.log, Progress: streams.progress("building"),
	})
	if err != nil || !o.base.check {
		return result, nil, err
	}
	opts, err := o.base.against.options(ctx, streams, loader, selection.Config)
	if err != nil {
		return nil, nil, err
	}
	opts.Log = nil // the review has given the warnings of each build
	found, err := check.New(ctx, loader, selection, opts)
	return result, found, err
}
