package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kmt/internal/input"
	"kmt/internal/kustfile"
	"kmt/internal/provenance"
	"kmt/internal/report"
	"kmt/internal/source"
	"kmt/internal/target"
	"kmt/internal/why"
)

type whyOptions struct {
	build     buildFlags
	question  why.Question
	apps      []string
	recursive bool
	format    string
}

func newWhyCommand(streams Streams) *cobra.Command {
	o := whyOptions{format: "text"}
	cmd := &cobra.Command{
		Use:   "why PATH KIND/NAME [FIELD]",
		Short: "Show which lines set a field, or each line of an object",
		Long: `Build the overlay at PATH, and list each step that set FIELD, with its file, line and value.
With no FIELD, print the object with the last source of each line in the margin.
With --app, PATH is a repository, and the steps include those of Flux or Argo CD.

NAME may be the object's final name or any earlier one. FIELD is a path, as kmt diff --ignore takes it,
or an end of one that is unique, such as image. A mapping or a list gives every field below it.

Exit codes: 0 answered, 2 no such object or field, or the build failed.`,
		Example: `  kmt why overlays/prod Deployment/shop image
  kmt why overlays/prod Deployment/shop 'spec.template.spec.containers[name=shop].env'
  kmt why overlays/prod Deployment/shop
  kmt why . --app prod/shop Deployment/shop replicas`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || len(args) > 3 {
				return usagef("expected a path, an object as KIND/NAME and perhaps a field")
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return completeOverlays(cmd, args, typed)
			}
			return offer(o.names(cmd.Context(), streams, args), typed), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, args) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.question.Namespace, "namespace", "n", "", "the object's namespace, if its name is in several")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "if PATH is a directory of manifests, read subdirectories too")
	flags.BoolVar(&o.question.ShowSecrets, "show-secrets", false, "show the values of Secrets")
	appFlag(cmd, &o.apps, "look in the apps under PATH whose name, or the end of whose full name, matches `GLOB`")
	choiceFlag(cmd, &o.format, "output", "o", "output format", "text", "json")
	o.build.add(cmd)
	o.build.addForApps(cmd, "for the charts of apps")
	return cmd
}

func (o *whyOptions) run(ctx context.Context, streams Streams, args []string) error {
	relaxGC()
	loader, err := o.build.loader(ctx, streams, o.recursive)
	if err != nil {
		return err
	}
	o.question.Object, o.question.Field = args[1], strings.Join(args[2:], "")
	trace, err := o.trace(ctx, streams, loader, args[0])
	if err != nil {
		return err
	}
	streams.log.Add(trace.Warnings...)
	warnings := streams.log.Flush()
	answer, err := why.Ask(trace, o.question)
	if err != nil {
		return err
	}
	if o.format == "json" {
		return report.WhyJSON(streams.Out, answer, warnings)
	}
	return report.Why(streams.Out, answer, o.question.Field != "")
}

func (o *whyOptions) trace(
	ctx context.Context, streams Streams, loader *input.Loader, path string,
) (*provenance.Trace, error) {
	if o.apps == nil {
		return why.Trace(ctx, loader, input.Source{Path: path})
	}
	scope := target.Scope{Dir: path, Wants: target.Apps, Apps: o.apps, ShowSecrets: o.question.ShowSecrets}
	selection, err := new(rootFlags).choose(ctx, streams, scope, loader.Build)
	if err != nil {
		return nil, err
	}
	apps, err := selection.Matching(o.apps)
	if err != nil {
		return nil, err
	}
	return why.TraceApp(apps, o.question)
}

// names returns the objects, or one object's fields, for completion. It contacts no host and runs no program.
func (o *whyOptions) names(ctx context.Context, streams Streams, args []string) []string {
	ctx, cancel := context.WithTimeout(ctx, clusterPatience)
	defer cancel()
	if len(args) > 2 || o.apps != nil || kustfile.IsRemote(args[0]) {
		return nil
	}
	streams.In, streams.log = strings.NewReader(""), nil
	o.build.schemas, o.build.opts.Helm.Enabled, o.build.opts.Plugins = nil, false, false
	loader, err := o.build.loader(ctx, streams, o.recursive)
	if err != nil {
		return nil
	}
	loader.Build = target.ForScan(loader.Build)
	loader.Build.Fetcher = source.New(nil)
	loader.Build.Fetcher.Offline = true
	trace, err := why.Trace(ctx, loader, input.Source{Path: args[0]})
	if err != nil { // completion has nowhere to show it
		return nil
	}
	if len(args) == 1 {
		return why.Names(trace.Objects)
	}
	o.question.Object = args[1]
	return why.FieldNames(trace, o.question)
}
