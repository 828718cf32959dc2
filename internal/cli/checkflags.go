package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kmt/internal/check"
	"kmt/internal/config"
	"kmt/internal/input"
)

// checkFlags say what to check against, for kmt check and kmt diff --check.
type checkFlags struct {
	schemas schemaSources
	skip    []string
	opts    check.Options
}

// add takes the command's flags for choosing a cluster.
func (f *checkFlags) add(cmd *cobra.Command, kube *kubeFlags) {
	checkFlagGroup.add(cmd, func() {
		cmd.Flags().StringSliceVar(&f.skip, "skip", nil, "a rule to silence (repeatable)")
		must(cmd.RegisterFlagCompletionFunc("skip",
			cobra.FixedCompletions(check.Rules(), cobra.ShellCompDirectiveNoFileComp)))
		f.schemas.add(cmd, kube)
	})
}

func (f *checkFlags) parse(streams Streams, build *buildFlags) (err error) {
	for _, name := range f.skip {
		if err := vetRule(name); err != nil {
			return usagef("--skip: %w", err)
		}
	}
	f.opts.Catalog, err = f.schemas.parse(streams, build.kubeVersion)
	if err != nil {
		return err
	}
	f.opts.KubeMinor, err = build.kubeMinor()
	return err
}

// options reads the CRDs. It takes from a .kmt.yaml what the flags do not give.
func (f *checkFlags) options(
	ctx context.Context, streams Streams, loader *input.Loader, c *config.Config,
) (opts check.Options, err error) {
	opts = f.opts
	opts.Skip, opts.Log, opts.Progress = f.skip, streams.log, streams.progress("checking")
	if f.skip == nil {
		opts.Skip = c.Skip
	}
	if f.schemas.crds == nil {
		f.schemas.paths = crdsOf(c)
	}
	opts.CRDPaths = f.schemas.paths
	opts.CRDs, opts.LiveCRDs, err = f.schemas.readCRDs(ctx, streams, loader)
	return opts, err
}
