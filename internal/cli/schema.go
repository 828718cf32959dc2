package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/atomicfile"
	"kmt/internal/escape"
	"kmt/internal/kustomize/withschema"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/schema"
)

func newSchemaCommand(streams Streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Teach kustomize about custom resources",
		Example: "  kmt schema merge crds/ --component base/schema",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("unknown command %q; did you mean kmt schema merge?", args[0])
			}
			return usagef("expected a command: kmt schema merge")
		},
	}
	cmd.AddCommand(newSchemaMergeCommand(streams))
	return cmd
}

type schemaMergeOptions struct {
	build                      buildFlags
	kube                       kubeFlags
	output, component, builtin string
	fromCluster, noSelectors   bool
	mergeLists                 bool
}

func newSchemaMergeCommand(streams Streams) *cobra.Command {
	var o schemaMergeOptions
	cmd := &cobra.Command{
		Use:   "merge [SOURCE...]",
		Short: "Merge CRDs and schemas with kustomize's builtin schema",
		Long: `Print one swagger document, for a kustomization's openapi field: kustomize's builtin
schema plus each SOURCE, with the merge rules that custom resources lack.

With --component, write a kustomize Component instead. It also makes labels,
annotations, replicas, images and generated names reach custom resources.
On a terminal, only the summary is printed.

A SOURCE is a file of CRDs, OpenAPI, transformer configuration or KindRules; a
directory of those; a kustomization; - for standard input; or auto, for every kind
that kmt knows. Where two define one kind, the later wins.`,
		Example: `  kmt schema merge crds/ --component base/schema
  kmt schema merge rollout_cr_schema.json -o base/openapi.json
  kmt schema merge --from-cluster --component base/schema`,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, streams, args) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.output, "output", "o", "", "write the document to this `FILE`")
	flags.StringVar(&o.component, "component", "", "write a kustomize Component into this `DIR`")
	flags.BoolVar(&o.noSelectors, "no-selectors", false, "keep labels out of the selectors of custom workloads")
	flags.StringVar(&o.builtin, "builtin", "", "start from this Kubernetes swagger `FILE`, not from kustomize's")
	flags.BoolVar(&o.fromCluster, "from-cluster", false, "read the cluster's CRDs, before any SOURCE")
	o.build.add(cmd)
	o.kube.add(cmd)
	must(flags.MarkHidden("schema")) // here it is one more SOURCE
	return cmd
}

func (o *schemaMergeOptions) run(cmd *cobra.Command, streams Streams, args []string) error {
	args, o.build.schemas = append(o.build.schemas, args...), nil
	command := o.command(cmd.Flags(), args)
	o.mergeLists, o.build.mergeLists = o.build.mergeLists, false
	switch {
	case len(args) == 0 && !o.fromCluster:
		return usagef("nothing to merge: name a file, a directory or - for standard input, or use --from-cluster")
	case o.output != "" && o.component != "":
		return usagef("--output and --component cannot be used together")
	case slices.ContainsFunc(append(args, o.builtin), o.isOutput):
		return usagef("--output would overwrite %s, which is a source", o.output)
	}
	set, err := o.read(cmd.Context(), streams, args)
	if err != nil {
		return err
	}
	if err := o.write(streams, set); err != nil {
		return err
	}
	for _, line := range set.Summary(o.component != "") {
		streams.say(line)
	}
	streams.log.Add(slices.Concat(set.Warnings, set.Caveats(o.component != ""))...)
	if o.component == "" {
		o.sayUndone(streams, set, command)
		return nil
	}
	line, advice := schema.ComponentAdvice(o.component, streams.log)
	streams.say(advice)
	if line != "" {
		_, err = fmt.Fprintln(streams.Out, escape.Line(line))
	}
	return err
}

// sayUndone ends a run that made only the swagger document.
func (o *schemaMergeOptions) sayUndone(streams Streams, set *schema.Set, command string) {
	if o.isForTerminal(streams) {
		streams.say("The document is too long for a terminal. Redirect it, or write it with -o FILE.")
	}
	if undone := set.Undone(); undone != nil {
		streams.say("This file alone merges patches and sets scope. It does not carry these into custom resources: " +
			strings.Join(undone, ", ") + ".")
		streams.say("For those too, run: " + command + " --component schema")
	}
}

func (o *schemaMergeOptions) isForTerminal(streams Streams) bool {
	return o.output == "" && isTerminal(streams.Out)
}

// command returns this command with no place to write to, and without the flags that may hold credentials.
func (o *schemaMergeOptions) command(flags *pflag.FlagSet, sources []string) string {
	words := slices.Concat([]string{"kmt", "schema", "merge"}, sources)
	flags.Visit(func(flag *pflag.Flag) {
		_, isList := flag.Value.(pflag.SliceValue)
		switch isPrivate := o.kube.set.Lookup(flag.Name) != nil && flag.Name != "context" && flag.Name != "kubeconfig"; {
		case flag.Name == "output" || isPrivate || isList:
		case flag.Value.String() == flag.NoOptDefVal:
			words = append(words, "--"+flag.Name)
		default:
			words = append(words, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	for i, word := range words {
		words[i] = escape.Shell(mask.URLs(word))
	}
	return strings.Join(words, " ")
}

func (o *schemaMergeOptions) isOutput(path string) bool {
	source, err1 := os.Stat(path)
	output, err2 := os.Stat(o.output)
	return err1 == nil && err2 == nil && os.SameFile(source, output)
}

func (o *schemaMergeOptions) read(ctx context.Context, streams Streams, args []string) (*schema.Set, error) {
	loader, err := o.build.loader(ctx, streams, false)
	if err != nil {
		return nil, err
	}
	base, err := o.base()
	if err != nil {
		return nil, err
	}
	set := schema.New(base)
	set.NoSelectors, set.MergeLists = o.noSelectors, o.mergeLists
	if o.fromCluster {
		if err := o.addCluster(ctx, streams, set); err != nil {
			return nil, err
		}
	}
	return set, loader.Schemas(ctx, set, args...)
}

func (o *schemaMergeOptions) base() (*schema.Base, error) {
	if o.builtin == "" {
		return withschema.BuiltinSchema()
	}
	data, err := manifest.ReadFile(o.builtin)
	if err != nil {
		return nil, err
	}
	return schema.ReadBase(o.builtin, data)
}

func (o *schemaMergeOptions) addCluster(ctx context.Context, streams Streams, set *schema.Set) error {
	conn, err := o.kube.connect(streams)
	if err != nil {
		return err
	}
	crds, err := conn.Client.CRDs(ctx)
	if err != nil {
		return err
	}
	if len(crds) == 0 {
		return errors.New("the cluster has no CRDs")
	}
	for _, crd := range crds {
		crd.Pos.File = "<cluster>"
	}
	_, err = set.AddObjects(crds)
	return err
}

func (o *schemaMergeOptions) write(streams Streams, set *schema.Set) error {
	if o.component != "" {
		return set.WriteComponent(o.component)
	}
	document, err := set.Swagger()
	if err != nil || o.isForTerminal(streams) {
		return err
	}
	return atomicfile.WriteOr(streams.Out, o.output, document)
}
