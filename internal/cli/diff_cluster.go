package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/compare"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/predict"
	"kmt/internal/target"
)

// liveFlags are the flags that only a diff with a cluster has a use for.
type liveFlags struct {
	set         *pflag.FlagSet
	kube        kubeFlags
	method      predict.MethodFlags
	serverSide  bool
	prune       bool
	allowlist   []string
	applySet    string
	apps        []string
	concurrency int
}

func (f *liveFlags) add(cmd *cobra.Command) {
	f.set = pflag.NewFlagSet("apply", pflag.ContinueOnError)
	f.set.BoolVar(&f.serverSide, "server-side", false,
		"predict a server-side apply or, with =false, a client-side one (default: as each object was last applied)")
	f.set.StringVar(&f.method.Manager, "field-manager", "",
		"the field manager of the apply (default: the one that last applied each object)")
	f.set.BoolVar(&f.method.Force, "force-conflicts", false,
		"predict a server-side apply that takes fields from their other owners")
	f.set.BoolVar(&f.prune, "prune", false,
		"also show deletions: the applied objects that are no longer in the input")
	f.set.StringVar(&f.applySet, "applyset", "", "the ApplySet of the apply, as [RESOURCE[.GROUP]/]NAME")
	f.set.StringArrayVar(&f.allowlist, "prune-allowlist", nil,
		"a kind to prune in place of kubectl's list, as group/version/Kind (repeatable)")
	f.set.IntVar(&f.concurrency, "concurrency", 8, "number of parallel requests")
	applyFlags.add(cmd, func() { cmd.Flags().AddFlagSet(f.set) })
	f.kube.add(cmd)
	appFlag(cmd, &f.apps, "compare the apps under PATH that match `GLOB` with the cluster, as Flux or Argo CD applies "+
		"them (repeatable)")
	f.set.AddFlag(cmd.Flags().Lookup("app"))
}

func (f *liveFlags) options(selector string) (opts predict.Options, err error) {
	opts = predict.Options{Method: f.method, Concurrency: f.concurrency}
	if f.set.Changed("server-side") {
		opts.Method.ServerSide = &f.serverSide
	}
	switch {
	case f.concurrency < 1:
		return opts, usagef("--concurrency must be at least 1")
	case f.method.Force && f.set.Changed("server-side") && !f.serverSide:
		return opts, usagef("--force-conflicts is for a server-side apply")
	case f.allowlist != nil && !f.prune:
		return opts, usagef("--prune-allowlist needs --prune")
	case f.set.Changed("applyset") && (!f.prune || selector != "" || f.allowlist != nil):
		return opts, usagef("--applyset needs --prune, and takes neither -l nor --prune-allowlist")
	case f.set.Changed("applyset"):
		opts.ApplySet, err = predict.ParseApplySet(f.applySet)
	}
	if err == nil && (f.prune || f.apps != nil) {
		opts.Prune, err = predict.NewPrune(selector, f.allowlist)
	}
	if err != nil {
		return opts, usageError{err}
	}
	return opts, nil
}

// parse refuses beside --app what the apps decide for themselves.
func (f *liveFlags) parse(flags *pflag.FlagSet) error {
	theirs := given(flags, "filename", "kustomize", "recursive", "schema", "namespace", "server-side", "field-manager",
		"force-conflicts", "applyset", "prune-allowlist")
	if f.apps != nil && theirs != nil {
		return usagef("--app takes no %s: each app's definition says what is applied, and how", theirs[0])
	}
	return nil
}

// compareApps is kmt diff --app.
func (o *diffOptions) compareApps(
	ctx context.Context, streams Streams, dir string, build target.Options, apply predict.Options,
) (*diff.Result, error) {
	connection, err := o.live.kube.connect(streams)
	if err != nil {
		return nil, err
	}
	apps := compare.Apps{
		Globs: o.live.apps, Connection: connection, Build: build, ShowSecrets: o.compare.ShowSecrets,
		Select: func(scope target.Scope, build target.Options, log *diag.Log) (*target.Selection, error) {
			quiet := streams
			scope.Dir, quiet.log = dir, log
			return o.base.roots.choose(ctx, quiet, scope, build)
		},
		Log: streams.log,
	}
	rendered, err := apps.Render(ctx)
	if err != nil {
		return nil, err
	}
	o.ignoreAsIn(rendered.Config)
	apply.Options = o.compare
	return rendered.Compare(ctx, apply)
}
