package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/render"
	"kmt/internal/report"
	"kmt/internal/target"
)

type renderOptions struct {
	roots  rootFlags
	apps   []string
	output string
	build  buildFlags
}

func newRenderCommand(streams Streams) *cobra.Command {
	var o renderOptions
	cmd := &cobra.Command{
		Use:   "render [ROOT]",
		Short: "Print what Flux or Argo CD would apply",
		Long: `Print the objects of each app under ROOT as Flux or Argo CD would apply them, Secrets included.
No cluster is needed. What cannot be rendered is named on stderr, with the reason.
With --enable-helm, charts are rendered too. The other flags of kustomize build apply only to Argo CD's apps.

Exit codes: 0 rendered, 2 the controller would fail on an app, or none could be rendered.`,
		Example: `  kmt render
  kmt render --app shop
  kmt render --app 'clusters/prod/**' -o rendered`,
		Args: atMostOne("directory"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, pathOrDot(args)) },
	}
	appFlag(cmd, &o.apps, "only the apps whose name, or the end of whose full name, matches `GLOB` (repeatable)")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "write one file for each app into `DIR`")
	o.roots.addRules(cmd)
	o.build.addStock(cmd)
	o.build.addForApps(cmd, "for the charts of apps")
	return cmd
}

func appFlag(cmd *cobra.Command, globs *[]string, usage string) {
	cmd.Flags().Var(globFlag(func(glob string) { *globs = append(*globs, glob) }), "app", usage)
	must(cmd.RegisterFlagCompletionFunc("app", cobra.NoFileCompletions))
}

func (o *renderOptions) run(ctx context.Context, streams Streams, dir string) error {
	relaxGC()
	loader, err := o.build.loader(ctx, streams, false)
	if err != nil {
		return err
	}
	scope := target.Scope{Dir: dir, Wants: target.Apps, Apps: o.apps, ShowSecrets: true}
	selection, err := o.roots.choose(ctx, streams, scope, loader.Build)
	if err != nil {
		return err
	}
	// The objects have the values of Secrets, as they must. The messages may not.
	redact := selection.Deployed.Redact
	streams.Err = redacted{streams.Err, redact}
	streams = streams.withLog()
	apps, err := selection.Matching(o.apps)
	if err == nil {
		err = render.Apps(ctx, apps, render.Options{Output: o.output, Stdout: streams.Out})
	}
	if err != nil {
		return errors.New(redact(err.Error()))
	}
	for _, a := range apps {
		streams.log.Add(a.Warnings...)
	}
	fails := sayProblems(streams, apps, true)
	streams.log.Flush()
	streams.sayNotes(slices.Concat(app.Notes(apps), selection.Notes))
	for _, line := range report.NotRendered(apps) {
		streams.say(line)
	}
	switch {
	case fails:
		return exitCode(exitFailed)
	case !slices.ContainsFunc(apps, (*app.App).IsRendered):
		return errors.New("no app was rendered")
	}
	return nil
}

// sayProblems gives the error of each broken app and, if all is set, its other problems. It reports whether the
// controller would fail on any.
func sayProblems(streams Streams, apps []*app.App, all bool) (fails bool) {
	fail := func(a *app.App, err error) {
		fails = true
		fmt.Fprintln(streams.Err, "error:", escape.Message(a.FullName()+": "+err.Error()))
	}
	for _, a := range apps {
		if a.Err != nil {
			fail(a, a.Err)
			continue
		}
		for i := 0; all && i < len(a.Problems); i++ {
			if d := a.Problems[i].Sentence(); a.Problems[i].StopsApply {
				fail(a, d)
			} else {
				d.Severity = diag.Warning
				streams.log.Add(d)
			}
		}
	}
	return fails
}
