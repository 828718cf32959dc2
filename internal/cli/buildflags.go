package cli

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	"kmt/internal/helm"
	"kmt/internal/input"
	"kmt/internal/kustomize"
	"kmt/internal/target"
	"kmt/internal/validate"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
)

// buildFlags are the flags of every command that builds.
type buildFlags struct {
	opts        kustomize.Options
	restrictor  string
	schemas     []string
	mergeLists  bool
	kubeVersion string
	helmTimeout time.Duration
}

func (f *buildFlags) add(cmd *cobra.Command) {
	buildFlagGroup.add(cmd, func() { f.addSchema(cmd) })
	f.addStock(cmd)
}

func (f *buildFlags) addSchema(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.schemas, "schema", nil,
		"treat custom resources as built-in ones, by the CRDs or schemas in `SOURCE`: a file, "+
			"a directory or auto (repeatable)")
	cmd.Flags().BoolVar(&f.mergeLists, "merge-lists", false,
		"with a schema, merge each list of a custom resource whose items have a name or one required string")
}

// addStock leaves out --schema, which no controller has.
func (f *buildFlags) addStock(cmd *cobra.Command) {
	buildFlagGroup.add(cmd, func() { f.addEngine(cmd) })
	helmFlags.add(cmd, func() { f.addHelm(cmd.Flags()) })
	pluginFlags.add(cmd, func() { f.addPlugins(cmd.Flags()) })
}

func (f *buildFlags) addEngine(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.opts
	f.restrictor = types.LoadRestrictionsRootOnly.String()
	choiceFlag(cmd, &f.restrictor, "load-restrictor", "", "whether a kustomization may read files outside its directory",
		types.LoadRestrictionsRootOnly.String(), types.LoadRestrictionsNone.String())

	o.Engine = kustomize.Auto
	choiceFlag(cmd, &o.Engine, "engine", "", "build with kmt's pipeline, or kustomize's krusty; auto picks for each build",
		kustomize.Auto, kustomize.Pipeline, kustomize.Krusty)

	choiceFlag(cmd, &o.Reorder, "reorder", "", "order of the output", krusty.ReorderOptionLegacy, krusty.ReorderOptionNone)
	flags.BoolVar(&o.ManagedByLabel, "enable-managedby-label", false, "add the managed-by label")
	// cobra would say that these are deprecated on standard output, above the manifests.
	must(flags.MarkHidden("reorder"))
	must(flags.MarkHidden("enable-managedby-label"))
}

func (f *buildFlags) addHelm(flags *pflag.FlagSet) {
	o := &f.opts
	flags.BoolVar(&o.Helm.Enabled, "enable-helm", false, "run helm, for helmCharts and for the charts of apps")
	flags.StringVar(&o.Helm.Command, "helm-command", "helm", "the helm program")
	flags.StringArrayVar(&o.Helm.ApiVersions, "helm-api-versions", nil,
		"an API version for a chart's Capabilities.APIVersions (repeatable)")
	flags.StringVar(&o.Helm.KubeVersion, "helm-kube-version", "",
		"the Kubernetes version for a chart's Capabilities.KubeVersion")
	flags.BoolVar(&o.Helm.Debug, "helm-debug", false, "run helm with --debug")
}

func (f *buildFlags) addPlugins(flags *pflag.FlagSet) {
	o := &f.opts
	flags.BoolVar(&o.Plugins, "enable-alpha-plugins", false, "run kustomize plugins and functions, and helm")
	flags.BoolVar(&o.Functions.EnableExec, "enable-exec", false,
		"with --enable-alpha-plugins, also run functions that are local programs")
	flags.BoolVar(&o.Functions.Network, "network", false, "give network access to container functions that ask for it")
	flags.StringVar(&o.Functions.NetworkName, "network-name", "bridge", "the Docker network for container functions")
	flags.StringArrayVar(&o.Functions.Mounts, "mount", nil, "a mount for container functions (repeatable)")
	flags.StringArrayVarP(&o.Functions.Env, "env", "e", nil, "an environment variable for functions (repeatable)")
	flags.BoolVar(&o.Functions.AsCurrentUser, "as-current-user", false,
		"run container functions with your user and group ID")
}

// addForApps is for the commands that render apps. what is the use of --kube-version.
func (f *buildFlags) addForApps(cmd *cobra.Command, what string) {
	buildFlagGroup.add(cmd, func() {
		cmd.Flags().StringVar(&f.kubeVersion, "kube-version", "",
			fmt.Sprintf("the Kubernetes version %s (default 1.%d)", what, validate.LatestMinor))
	})
	helmFlags.add(cmd, func() {
		cmd.Flags().DurationVar(&f.helmTimeout, "helm-timeout", helm.DefaultTimeout,
			"the limit on one run of helm for the chart of an app")
	})
}

// kubeMinor returns the N of --kube-version 1.N.
func (f *buildFlags) kubeMinor() (int, error) {
	if f.kubeVersion == "" {
		return validate.LatestMinor, nil
	}
	version := regexp.MustCompile(`^v?1\.(\d{1,3})(?:$|[.+-])`).FindStringSubmatch(f.kubeVersion)
	if version == nil {
		return 0, usagef("--kube-version %q is not a release such as 1.%d", f.kubeVersion, validate.LatestMinor)
	}
	return strconv.Atoi(version[1])
}

// loader returns a reader of inputs that builds as the flags say. It reads the sources of --schema.
func (f *buildFlags) loader(ctx context.Context, streams Streams, recursive bool) (l *input.Loader, err error) {
	if _, err := f.kubeMinor(); err != nil {
		return nil, err
	}
	if f.opts.Reorder != "" {
		streams.say("Flag --reorder has been deprecated, use sortOptions in the kustomization")
	}
	if f.opts.ManagedByLabel {
		streams.say("Flag --enable-managedby-label has been deprecated, use buildMetadata: [managedByLabel] in the " +
			"kustomization")
	}
	l = &input.Loader{Build: target.Options{Options: f.opts}, Recursive: recursive, Stdin: streams.In, Log: streams.log}
	l.Build.Fetcher, l.Build.KubeVersion, l.Build.HelmTimeout = streams.fetcher, f.kubeVersion, f.helmTimeout
	l.Build.LoadAnywhere = f.restrictor == types.LoadRestrictionsNone.String()
	l.Build.ManagedByLabel = f.opts.ManagedByLabel || os.Getenv(konfig.EnableManagedbyLabelEnv) == "on"
	if len(f.schemas) == 0 {
		if f.mergeLists {
			return nil, usagef("--merge-lists needs --schema; with no CRD at hand, use --schema auto")
		}
		return l, nil
	}
	l.Build.Schema, err = l.ReadSchemas(ctx, f.schemas...)
	if err == nil {
		l.Build.Schema.MergeLists = f.mergeLists
	}
	return l, err
}
