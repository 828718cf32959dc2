package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/diff"
	"kmt/internal/repo"
	"kmt/internal/review"
	"kmt/internal/target"
)

// baseFlags are the flags of a diff with a git revision.
type baseFlags struct {
	roots rootFlags
	hosts hostFlags
}

func (f *baseFlags) add(cmd *cobra.Command) {
	f.roots.add(cmd)
	cmd.Flags().Lookup("base").Usage = "show what changed in each app and overlay under PATH since the merge-base " +
		"with this git revision; no cluster is used"
	f.hosts.add(cmd, "--base")
}

// parse runs for every kind of diff, so that it can refuse these flags without --base.
func (f *baseFlags) parse(flags *pflag.FlagSet) error {
	switch own := given(flags, "include", "exclude"); {
	case own != nil && f.roots.base == "" && !flags.Changed("app"):
		return usagef("%s needs --base or --app", own[0])
	case f.roots.base != "" && flags.Changed("recursive"):
		return usagef("--base always looks in subdirectories, so it takes no --recursive")
	}
	return f.hosts.parse(flags, f.roots.base != "", "--base")
}

func (o *diffOptions) review(
	ctx context.Context, streams Streams, dir string, build target.Options,
) (*diff.Result, error) {
	scope := target.Scope{
		Dir: dir, Base: repo.Base{Plugins: build.Plugins}, Wants: target.Everything, ShowSecrets: o.compare.ShowSecrets,
		Guard: o.base.hosts.guard(target.GuardsAll),
	}
	selection, err := o.base.roots.choose(ctx, streams, scope, build)
	if err != nil {
		return nil, err
	}
	o.ignoreAsIn(selection.Config)
	return review.Run(ctx, selection, review.Options{
		Options: o.compare, Log: streams.log, Progress: streams.progress("building"),
	})
}
