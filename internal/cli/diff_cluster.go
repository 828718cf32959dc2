package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/diff"
	"kmt/internal/input"
	"kmt/internal/manifest"
	"kmt/internal/predict"
	"kmt/internal/report"
)

// liveFlags are the flags that only a diff with a cluster has a use for.
type liveFlags struct {
	set         *pflag.FlagSet
	kube        kubeFlags
	method      predict.MethodFlags
	serverSide  bool
	prune       bool
	allowlist   []string
	concurrency int
}

func (f *liveFlags) add(cmd *cobra.Command) {
	f.set = pflag.NewFlagSet("apply", pflag.ContinueOnError)
	f.set.BoolVar(&f.serverSide, "server-side", false, "predict a server-side apply or, with =false, a client-side one (default: as each object was last applied)")
	f.set.StringVar(&f.method.Manager, "field-manager", "", "the field manager of the apply (default: the one that last applied each object)")
	f.set.BoolVar(&f.method.Force, "force-conflicts", false, "predict a server-side apply that takes fields from their other owners")
	f.set.BoolVar(&f.prune, "prune", false, "also show the applied objects that match -l and are not in the input")
	f.set.StringArrayVar(&f.allowlist, "prune-allowlist", nil, "a kind to prune in place of kubectl's list, as group/version/Kind (repeatable)")
	f.set.IntVar(&f.concurrency, "concurrency", 8, "how many requests to have under way at once")
	cmd.Flags().AddFlagSet(f.set)
	f.kube.add(cmd)
	f.set.AddFlagSet(f.kube.set)
}

// given returns those of the flags that are on the command line.
func (f *liveFlags) given() []string {
	var names []string
	f.set.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return given(f.set, names...)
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
	case f.prune && selector == "":
		return opts, usagef("--prune needs -l, to say which live objects belong with the input")
	case f.allowlist != nil && !f.prune:
		return opts, usagef("--prune-allowlist needs --prune")
	case f.prune:
		if opts.Prune, err = predict.NewPrune(selector, f.allowlist); err != nil {
			return opts, usageError{err}
		}
	}
	return opts, nil
}

// withCluster predicts the apply of the input.
func (o *diffOptions) withCluster(ctx context.Context, streams Streams, sources []input.Source) (*report.Diff, error) {
	opts, err := o.live.options(o.selector)
	if err != nil {
		return nil, err
	}
	buildOpts, err := o.build.options(streams)
	if err != nil {
		return nil, err
	}
	loader := streams.loader(buildOpts, o.recursive)
	desired, err := o.desired(loader, sources)
	if err != nil {
		return nil, err
	}
	conn, err := o.live.kube.connect(streams)
	if err != nil {
		return nil, err
	}
	opts.Namespace, opts.OnlyNamespace = conn.namespace, conn.namespaceGiven
	opts.NoPair, opts.Strategy = o.pairing.NoPair, o.pairing.Strategy
	var finish func()
	opts.Progress, finish = streams.progress("comparing")
	prediction, err := predict.Run(ctx, conn.client, desired, opts)
	finish()
	if err != nil {
		return nil, err
	}
	return &report.Diff{
		Cluster:      &report.Cluster{Context: conn.context, Server: conn.client.Host(), Namespace: conn.namespace},
		Sections:     []report.Section{{Changes: diff.Predicted(prediction.Outcomes, o.compare)}},
		SawDeletions: opts.Prune != nil,
		Orphans:      prediction.Orphans,
		Skipped:      loader.Skipped,
		Notes:        prediction.Gaps,
		Errors:       prediction.Failures,
	}, nil
}

// desired returns the objects that kubectl apply -l would send.
func (o *diffOptions) desired(loader *input.Loader, sources []input.Source) ([]*manifest.Object, error) {
	loader.ForKubectl = true
	objects, err := loader.Objects(sources...)
	if err != nil || o.pairing.Selector == nil {
		return objects, err
	}
	if objects = slices.DeleteFunc(objects, func(object *manifest.Object) bool { return !object.Matches(o.pairing.Selector) }); len(objects) == 0 {
		return nil, o.matchesNothing()
	}
	return objects, nil
}
