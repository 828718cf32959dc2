package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/predict"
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
	f.set.BoolVar(&f.serverSide, "server-side", false,
		"predict a server-side apply or, with =false, a client-side one (default: as each object was last applied)")
	f.set.StringVar(&f.method.Manager, "field-manager", "",
		"the field manager of the apply (default: the one that last applied each object)")
	f.set.BoolVar(&f.method.Force, "force-conflicts", false,
		"predict a server-side apply that takes fields from their other owners")
	f.set.BoolVar(&f.prune, "prune", false, "also show the applied objects that match -l and are not in the input")
	f.set.StringArrayVar(&f.allowlist, "prune-allowlist", nil,
		"a kind to prune in place of kubectl's list, as group/version/Kind (repeatable)")
	f.set.IntVar(&f.concurrency, "concurrency", 8, "number of parallel requests")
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
		opts.Prune, err = predict.NewPrune(selector, f.allowlist)
		if err != nil {
			return opts, usageError{err}
		}
	}
	return opts, nil
}
