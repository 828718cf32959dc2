package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"kmt/internal/check"
	"kmt/internal/escape"
	"kmt/internal/git"
	"kmt/internal/input"
	"kmt/internal/repo"
	"kmt/internal/report"
	"kmt/internal/target"
)

type checkOptions struct {
	build     buildFlags
	roots     rootFlags
	hosts     hostFlags
	all       bool
	files     []string
	overlays  []string
	recursive bool
	against   checkFlags
	kube      kubeFlags
	onlyNew   bool
	strict    bool
	format    string
}

func newCheckCommand(streams Streams) *cobra.Command {
	o := checkOptions{format: "text"}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Find what is wrong with manifests, at the line that caused it",
		Long: `Find what the API server would refuse, and likely kustomize mistakes.
No cluster is needed. A PATH is an overlay, a file, a directory of files, or - for standard input.

To silence a finding, put "# kmt:ignore RULE" on its line or right above it.

Exit codes: 0 no errors, 1 errors (or warnings, with --strict), 2 something could not be checked.`,
		Example: `  kmt check overlays/prod
  kmt check --all --crds crds/ --kube-version 1.34
  kmt check --all --crds cluster --context staging
  kmt check --all --schema-location 'schemas/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json'
  kmt check --base origin/main --new -o github
  helm template ./chart | kmt check -`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.hosts.parse(cmd.Flags(), o.roots.base != "", "--base"); err != nil {
				return err
			}
			return o.run(cmd.Context(), streams, args)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.files, "filename", "f", nil, "a file or directory to read without building (repeatable)")
	flags.StringArrayVarP(&o.overlays, "kustomize", "k", nil, "a kustomization to build (repeatable)")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "read subdirectories too")
	flags.BoolVar(&o.all, "all", false, "check every app under PATH, and every root overlay that no app deploys")
	repositoryFlags.add(cmd, func() {
		flags.BoolVar(&o.onlyNew, "new", false, "with --base, report only the findings that the change brings")
	})
	flags.BoolVar(&o.strict, "strict", false, "exit 1 on warnings too")
	choiceFlag(cmd, &o.format, "output", "o", "output format", "text", "json", "github", "sarif")
	o.against.add(cmd, &o.kube)
	o.kube.add(cmd)
	o.roots.add(cmd)
	o.hosts.add(cmd, "--base")
	o.build.add(cmd)
	o.build.addForApps(cmd, "to check against, and for the charts of apps")
	return cmd
}

// find runs the check that the flags ask for.
func (o *checkOptions) find(ctx context.Context, streams Streams, args []string) (*check.Report, error) {
	named := slices.Concat(input.Sources(input.Positional, args...), input.Sources(input.Files, o.files...),
		input.Sources(input.Kustomize, o.overlays...))
	scan := o.all || o.roots.base != ""
	switch {
	case scan && (len(args) > 1 || len(named) > len(args)):
		return nil, usagef("--all and --base take one directory to look in, and neither -f nor -k")
	case !scan && o.roots.given():
		return nil, usagef("--include and --exclude need --all or --base")
	case o.onlyNew && o.roots.base == "":
		return nil, usagef("--new needs --base")
	case len(named) == 0:
		named = input.Sources(input.Positional, ".")
	}
	loader, err := o.build.loader(ctx, streams, o.recursive)
	if err != nil {
		return nil, err
	} else if scan {
		return o.findInRepository(ctx, streams, loader, pathOrDot(args))
	}
	settings, err := loadConfig(named[0].Path)
	if err != nil {
		return nil, err
	}
	opts, err := o.against.options(ctx, streams, loader, settings)
	if err != nil {
		return nil, err
	}
	return check.Run(ctx, check.Named(loader, named), opts)
}

func (o *checkOptions) findInRepository(
	ctx context.Context, streams Streams, loader *input.Loader, dir string,
) (*check.Report, error) {
	scope := target.Scope{Dir: dir, Base: repo.Base{Plugins: true}, Wants: target.Everything, NeedsAll: true}
	if o.onlyNew { // it is meant for other people's pull requests
		scope.Guard = o.hosts.guard(target.GuardsAll)
	} else if o.roots.base != "" {
		scope.Guard = o.hosts.guard(target.GuardsApps)
	}
	chosen, err := o.roots.choose(ctx, streams, scope, loader.Build)
	if err != nil {
		return nil, err
	}
	if len(chosen.Current())+len(chosen.Unread) == 0 {
		noun := "overlay"
		if chosen.Deployed.Clusters != nil {
			noun = "app or overlay"
		}
		o.roots.sayNoneAffected(streams, noun)
	}
	opts, err := o.against.options(ctx, streams, loader, chosen.Config)
	if err != nil {
		return nil, err
	} else if !o.onlyNew {
		return check.Run(ctx, check.Selected(loader, chosen), opts)
	}
	remove, err := chosen.Isolate(ctx, slices.Concat(chosen.Pairs, chosen.Unaffected))
	defer remove()
	if err != nil {
		return nil, err
	}
	return check.New(ctx, loader, chosen, opts)
}

func (o *checkOptions) run(ctx context.Context, streams Streams, args []string) error {
	if err := o.against.parse(streams, &o.build); err != nil {
		return err
	}
	relaxGC()
	found, err := o.find(ctx, streams, args)
	if err != nil {
		return err
	}
	found.Notes = append(found.Notes, streams.fetcher.Notes()...)
	for _, failure := range found.Failures {
		fmt.Fprintln(streams.Err, "error:", escape.Message(failure.Err.Error()))
	}
	write := map[string]func(io.Writer, *check.Report) error{
		"text": report.Findings, "json": report.FindingsJSON,
		"github": func(w io.Writer, r *check.Report) error { return report.GitHub(w, r, annotationRoot(ctx)) },
		"sarif":  func(w io.Writer, r *check.Report) error { return report.SARIF(w, r, sarifRoot(ctx), ownVersion()) },
	}
	if err := write[o.format](streams.Out, found); err != nil {
		return err
	}
	if found.Checked+found.Builds()+len(found.Unchecked)+len(found.Findings)+len(found.Skipped)+len(found.Notes) > 0 {
		if err := report.FindingsSummary(streams.Err, found); err != nil {
			return err
		}
	}
	switch {
	case len(found.Failures) > 0:
		return exitCode(exitFailed)
	case found.Fails(o.strict):
		if !found.Fails(false) {
			streams.say("Failed by --strict.")
		}
		return exitCode(exitFound)
	case len(found.Unchecked) > 0 && found.Checked+found.Builds() == 0 && o.roots.base == "":
		return errors.New("no object has a schema, so nothing was checked")
	}
	return nil
}

// annotationRoot returns the directory that GitHub takes an annotation's file to be in, or "" outside a workflow.
func annotationRoot(ctx context.Context) string {
	workspace, err := filepath.EvalSymlinks(os.Getenv("GITHUB_WORKSPACE"))
	if err != nil || !filepath.IsAbs(workspace) {
		return ""
	}
	// With its path option, actions/checkout puts the repository below the workspace.
	if clone, err := git.Open(ctx, "."); err == nil && repo.Within(workspace, clone.Top) {
		return clone.Top
	}
	return workspace
}

// sarifRoot is annotationRoot, or else the top of the work tree, from which code hosts name files.
func sarifRoot(ctx context.Context) string {
	root := annotationRoot(ctx)
	if clone, err := git.Open(ctx, "."); err == nil && root == "" {
		return clone.Top
	}
	return root
}
