package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/repo"
	"kmt/internal/report"
	"kmt/internal/review"
)

// baseFlags are the flags of a diff with a git revision.
type baseFlags struct {
	roots                rootFlags
	allowRemote, offline bool
}

func (f *baseFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.roots.add(cmd)
	flags.Lookup("base").Usage = "compare every overlay under PATH with the merge-base with this git revision, and not with a cluster"
	flags.BoolVar(&f.allowRemote, "allow-remote", false, "with --base, also contact hosts that the base revision does not use")
	flags.BoolVar(&f.offline, "offline", false, "with --base, contact no host")
}

// parse runs for every kind of diff, so that it can refuse these flags without --base.
func (f *baseFlags) parse(flags *pflag.FlagSet) error {
	switch own := given(flags, "include", "exclude", "allow-remote", "offline"); {
	case own != nil && f.roots.base == "":
		return usagef("%s needs --base", own[0])
	case f.allowRemote && f.offline:
		return usagef("--allow-remote and --offline cannot be used together")
	case f.roots.base != "" && flags.Changed("recursive"):
		return usagef("--base always looks in subfolders, so it takes no --recursive")
	}
	return nil
}

// withBase compares the overlays under dir with a git revision.
func (o *diffOptions) withBase(ctx context.Context, streams Streams, dir string) (*report.Diff, error) {
	opts, err := o.build.options(streams)
	if err != nil {
		return nil, err
	}
	comparison, err := o.base.roots.compare(ctx, streams, dir, repo.Base{Offline: o.base.offline, Plugins: opts.Plugins})
	if err != nil {
		return nil, err
	}
	r, err := review.Start(ctx, comparison, review.Options{
		Build: opts, Pairing: o.pairing, Compare: o.compare, AllowRemote: o.base.allowRemote, Offline: o.base.offline,
	})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	warn := streams.warnOnce()
	examine := func(root repo.Affected) (review.Outcome, error) { return r.Examine(root), nil }
	add := func(root repo.Affected, outcome review.Outcome, err error) error {
		if err != nil {
			outcome = review.Failed(root, err)
		}
		warn(outcome.Warnings)
		r.Add(outcome)
		return nil
	}
	if err := eachRoot(ctx, streams, opts, comparison.Affected, examine, add); err != nil {
		return nil, err
	}
	if err := eachRoot(ctx, streams, opts, r.Again(), examine, add); err != nil {
		return nil, err
	}
	result, objects, err := r.Result()
	if err != nil {
		return nil, err
	}
	if o.selector != "" && objects == 0 && len(comparison.Affected) > 0 && !result.Fails() && len(comparison.Unread) == 0 {
		return nil, fmt.Errorf("%w in the overlays that the change affects", o.matchesNothing())
	}
	const short = 12
	result.New, result.Old = "the work tree", fmt.Sprintf("its merge-base with %s (%s)", o.base.roots.base, comparison.Commit[:short])
	result.Skipped = comparison.Unread
	return result, nil
}
