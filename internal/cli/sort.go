package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/input"
	"kmt/internal/manifest"
	"kmt/internal/order"
)

type sortOptions struct {
	build                     buildFlags
	order                     order.Options
	files                     []string
	recursive, check, explain bool
}

func newSortCommand(streams Streams) *cobra.Command {
	o := sortOptions{order: order.Options{Style: order.Kmt}}
	cmd := &cobra.Command{
		Use:   "sort [PATH...]",
		Short: "Put manifests in an order that works on the first apply",
		Long: `Print manifests in install order, each document as it was written.

A PATH with a kustomization is built first; any other file or directory is read as
manifests. With no PATH and no -f, standard input is read or, if that is a
terminal, the working directory. On any error nothing is printed.`,
		Example: `  kmt sort -f manifests/ | kubectl apply -f -
  kmt sort overlays/prod --delete | kubectl delete -f -
  helm template shop ./chart | kmt sort --explain
  kmt sort --check install.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, args) },
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.files, "filename", "f", nil,
		"files or directories to read without building, or - for standard input (repeatable)")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "read subdirectories too")
	flags.BoolVarP(&o.order.Delete, "delete", "d", false, "sort in the order for deletion")
	flags.BoolVar(&o.check, "check", false, "print only the first object out of place, and exit 1 if there is one")
	flags.BoolVar(&o.explain, "explain", false, "print a table of the order, with the reason for each position")
	choiceFlag(cmd, &o.order.Style, "order", "", "which tool's install order to use", order.Kmt, order.Helm,
		order.Kustomize)
	o.build.add(cmd)
	return cmd
}

func (o *sortOptions) run(ctx context.Context, streams Streams, paths []string) error {
	if o.check && o.explain {
		return usagef("--check and --explain cannot be used together")
	}
	docs, err := o.read(ctx, streams, paths)
	if err != nil {
		return err
	}
	if o.check {
		return checkOrder(streams, manifest.Objects(docs), o.order)
	}
	plan, err := order.Sort(manifest.Objects(docs), o.order)
	if err != nil {
		return err
	}
	streams.log.Add(plan.Warnings...)
	if o.explain {
		return plan.Explain(streams.Out)
	}
	output, err := plan.YAML(docs, input.Stdin)
	if err != nil {
		return err
	}
	_, err = streams.Out.Write(output)
	return err
}

func (o *sortOptions) read(ctx context.Context, streams Streams, paths []string) ([]manifest.Document, error) {
	if len(paths)+len(o.files) == 0 {
		paths = []string{"-"}
		if isTerminal(streams.In) {
			paths = []string{"."}
		}
	}
	loader, err := o.build.loader(ctx, streams, o.recursive)
	if err != nil {
		return nil, err
	}
	sources := append(input.Sources(input.Files, o.files...), input.Sources(input.Positional, paths...)...)
	var docs []manifest.Document
	for _, source := range sources {
		more, err := loader.Documents(ctx, source)
		if err != nil {
			return nil, err
		}
		docs = append(docs, more...)
	}
	if len(manifest.Objects(docs)) == 0 {
		return nil, loader.Empty(sources)
	}
	for _, skipped := range loader.Skipped {
		streams.log.Add(diag.Position{}.Warningf("not-read", "%s", skipped.Line("not read")))
	}
	return docs, nil
}

func checkOrder(streams Streams, objects []*manifest.Object, opts order.Options) error {
	fault, warnings, err := order.Check(objects, opts)
	streams.log.Add(warnings...)
	if fault == nil {
		return err
	}
	if _, err := fmt.Fprintln(streams.Out, escape.Line(fault.String())); err != nil {
		return err
	}
	return exitCode(exitFound)
}
