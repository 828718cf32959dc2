package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has
	"k8s.io/client-go/tools/clientcmd"

	"kmt/internal/cluster"
)

// kubeFlags are kubectl's flags for choosing a cluster.
type kubeFlags struct {
	set        *pflag.FlagSet
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (f *kubeFlags) add(cmd *cobra.Command) {
	f.set = pflag.NewFlagSet("cluster", pflag.ContinueOnError)
	f.set.StringVar(&f.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file to use")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&f.overrides, f.set, names)
	f.set.String("cache-dir", "", "accepted for compatibility with kubectl, and has no effect")
	must(f.set.MarkHidden("cache-dir"))
	connectionFlags.add(cmd, func() { cmd.Flags().AddFlagSet(f.set) })
}

// rules find the kubeconfig as kubectl's do, but never move an old one or warn.
func (f *kubeFlags) rules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = f.kubeconfig, nil, false
	return rules
}

// connect reads the kubeconfig. It sends no request and, unlike kubectl, never falls back on localhost:8080.
func (f *kubeFlags) connect(streams Streams) (*cluster.Connection, error) {
	rules := f.rules()
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
	if isTerminal(streams.In) { // for a context with no user, it asks for a name and a password
		loader = clientcmd.NewInteractiveDeferredLoadingClientConfig(rules, &f.overrides, streams.In)
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("no kubeconfig names a cluster (looked in %s); set KUBECONFIG, --kubeconfig or --context",
			strings.Join(rules.GetLoadingPrecedence(), ", "))
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	c := &cluster.Connection{Context: cmp.Or(f.overrides.CurrentContext, raw.CurrentContext)}
	c.Namespace, c.NamespaceGiven, err = loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	c.Client, err = cluster.New(config)
	return c, err
}
