package cli

import (
	"context"
	"errors"

	"kmt/internal/app"
	"kmt/internal/kustomize"
	"kmt/internal/report"
	"kmt/internal/target"
	"kmt/internal/usage"
)

// index finds what each target of the work tree reads.
func (o *listOptions) index(ctx context.Context, streams Streams, dir string) (*usage.Index, error) {
	relaxGC()
	kustomize.PreloadSchema()
	loader, err := o.build.loader(ctx, streams, false)
	if err != nil {
		return nil, err
	}
	scope := target.Scope{Dir: dir, Rules: o.roots.rules, Vet: vetConfig}
	scope.Base.Offline = streams.fetcher.Offline
	chosen, err := target.SelectForFiles(ctx, scope, loader.Build, streams.log)
	if err != nil {
		return nil, err
	}
	return usage.New(chosen)
}

func (o *listOptions) listUsers(ctx context.Context, streams Streams, dir string) error {
	index, err := o.index(ctx, streams, dir)
	if err != nil {
		return err
	}
	if o.apps && !index.HasApps() {
		return errors.New("kmt found no app of Flux or Argo CD; leave out --apps to ask about root overlays")
	}
	users, err := index.Users(o.uses)
	if err != nil {
		return err
	}
	var overlays []*usage.Target
	if o.apps {
		overlays = users.KeepApps()
	}
	switch draw := o.output.drawer(); {
	case draw != nil:
		err = draw(streams.Out, index.Routes(users))
	case o.apps:
		var pairs []app.Pair
		for _, a := range users.Apps() {
			pairs = append(pairs, app.Pair{New: a})
		}
		err = o.writeApps(streams.Out, pairs)
	default:
		err = o.writeNames(streams.Out, usage.Names(users.Targets))
	}
	if err != nil {
		return err
	}
	if sayOfUsage(streams, index, users.Broken(), report.UsersSummary(users, overlays, o.uses)) {
		return exitCode(exitFailed)
	}
	return nil
}

func (o *listOptions) listUnused(ctx context.Context, streams Streams, dir string) error {
	index, err := o.index(ctx, streams, dir)
	if err != nil {
		return err
	}
	unused, err := index.Unused()
	if err != nil {
		return err
	}
	write := report.Unused
	if o.output == listJSON {
		write = report.UnusedJSON
	}
	if err := write(streams.Out, unused); err != nil {
		return err
	}
	switch fails := sayOfUsage(streams, index, unused.Broken(), report.UnusedSummary(unused)); {
	case fails || len(unused.Items) == 0 && len(unused.Undecided) > 0:
		return exitCode(exitFailed)
	case len(unused.Items) > 0:
		return exitCode(exitFound)
	}
	return nil
}

// sayOfUsage writes what follows an answer on stderr, and reports whether an app is broken.
func sayOfUsage(streams Streams, index *usage.Index, broken []*app.App, summary []string) (fails bool) {
	fails = sayProblems(streams, broken, false)
	streams.sayNotes(index.Assumptions())
	for _, line := range summary {
		streams.say(line)
	}
	return fails
}
