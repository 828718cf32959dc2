package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"kmt/internal/check"
	"kmt/internal/escape"
	"kmt/internal/input"
	"kmt/internal/manifest"
	"kmt/internal/report"
	"kmt/internal/suggest"
	"kmt/internal/validate"
)

type checkOptions struct {
	build       buildFlags
	roots       rootFlags
	all         bool
	files       []string
	overlays    []string
	recursive   bool
	crds        []string
	kubeVersion string
	skip        []string
	strict      bool
	format      string
}

func newCheckCommand(streams Streams) *cobra.Command {
	o := checkOptions{format: "text"}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Find what is wrong with manifests, at the line that caused it",
		Long: `Find what the API server would refuse, and what a build did that you cannot have meant.
No cluster is needed. A PATH is an overlay, a file, a folder of files, or - for standard input.

To silence a finding, put "# kmt:ignore RULE" on its line or right above it.

Exit codes: 0 no errors, 1 errors (or warnings, with --strict), 2 something could not be checked.`,
		Example: `  kmt check overlays/prod
  kmt check --all --crds crds/ --kube-version 1.34
  kmt check --base origin/main -o github
  helm template ./chart | kmt check -`,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, args) },
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.files, "filename", "f", nil, "a file or folder to read, and never to build (repeatable)")
	flags.StringArrayVarP(&o.overlays, "kustomize", "k", nil, "a kustomization to build (repeatable)")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "also read the folders inside a folder of files")
	flags.BoolVar(&o.all, "all", false, "check every root overlay under PATH")
	flags.StringArrayVar(&o.crds, "crds", nil, "validate custom resources by the CRDs in `SOURCE`, as --schema does, but build as stock kustomize does (repeatable)")
	flags.StringVar(&o.kubeVersion, "kube-version", fmt.Sprintf("1.%d", validate.LatestMinor), "the release of Kubernetes by which API versions are judged")
	flags.StringSliceVar(&o.skip, "skip", nil, "a rule to silence (repeatable)")
	must(cmd.RegisterFlagCompletionFunc("skip", cobra.FixedCompletions(ruleNames(), cobra.ShellCompDirectiveNoFileComp)))
	flags.BoolVar(&o.strict, "strict", false, "exit 1 on warnings too")
	choiceFlag(cmd, &o.format, "output", "o", "the form of the report", "text", "json", "github")
	o.roots.add(cmd)
	o.build.add(cmd)
	return cmd
}

func ruleNames() []string {
	var names []string
	for _, rule := range check.Rules() {
		names = append(names, string(rule))
	}
	return names
}

func (o *checkOptions) settings() (opts check.Options, err error) {
	version := regexp.MustCompile(`^v?1\.(\d{1,3})(?:$|[.+-])`).FindStringSubmatch(o.kubeVersion)
	if version == nil {
		return opts, usagef("--kube-version %q is not a release such as 1.%d", o.kubeVersion, validate.LatestMinor)
	}
	for _, name := range o.skip {
		if !slices.Contains(ruleNames(), name) {
			return opts, usagef("--skip: there is no rule %q%s", name, suggest.Hint(name, ruleNames()))
		}
		opts.Skip = append(opts.Skip, check.Rule(name))
	}
	opts.KubeMinor, err = strconv.Atoi(version[1])
	return opts, err
}

// sources returns what to check. With --base that may be nothing, and it also returns the changes that it leaves out.
func (o *checkOptions) sources(ctx context.Context, streams Streams, args []string) ([]input.Source, []manifest.Skipped, error) {
	named := slices.Concat(input.Sources(input.Positional, args...), input.Sources(input.Files, o.files...), input.Sources(input.Kustomize, o.overlays...))
	switch {
	case o.all || o.roots.base != "":
		if len(args) > 1 || len(named) > len(args) {
			return nil, nil, usagef("--all and --base take one folder to look in, and neither -f nor -k")
		}
		chosen, err := o.roots.choose(ctx, streams, pathOrDot(args))
		var sources []input.Source
		for _, root := range chosen.existing() {
			sources = append(sources, input.Source{Path: root.Path, Mode: input.Kustomize})
		}
		return sources, chosen.unread, err
	case o.roots.given():
		return nil, nil, usagef("--include and --exclude need --all or --base")
	case len(named) == 0:
		return input.Sources(input.Positional, "."), nil, nil
	}
	return named, nil, nil
}

func (o *checkOptions) run(ctx context.Context, streams Streams, args []string) error {
	settings, err := o.settings()
	if err != nil {
		return err
	}
	sources, unread, err := o.sources(ctx, streams, args)
	if err != nil {
		return err
	}
	if len(sources) == 0 && len(unread) == 0 {
		o.roots.sayNoneAffected(streams)
	}
	relaxGC()
	streams.warnings = new([]string)
	found, err := o.check(ctx, streams, settings, sources)
	if err != nil {
		return err
	}
	found.Skipped = append(found.Skipped, unread...)
	for _, failure := range found.Failures {
		fmt.Fprintln(streams.Err, "error:", escape.Message(failure.Err.Error()))
	}
	write := map[string]func(io.Writer, *check.Report) error{"text": report.Findings, "json": report.FindingsJSON, "github": report.GitHub}
	if err := write[o.format](streams.Out, found); err != nil {
		return err
	}
	if found.Checked+len(found.Unchecked)+len(found.Findings)+len(found.Skipped) > 0 {
		if err := report.FindingsSummary(streams.Err, found); err != nil {
			return err
		}
	}
	switch faults, warnings := found.Counts(); {
	case len(found.Failures) > 0:
		return exitCode(exitFailed)
	case faults > 0 || o.strict && warnings+len(*streams.warnings) > 0:
		return exitCode(exitFound)
	case len(found.Unchecked) > 0 && found.Checked+found.Overlays == 0:
		return errors.New("no object has a schema, so nothing was checked")
	}
	return nil
}
