package review

import (
	"slices"
	"sync"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/target"
)

// transitions works out a group of apps only if the change affects one of them.
func transitions(selection *target.Selection) func(app.Pair) app.Transition {
	groups := map[app.Pair]func() func(app.Pair) app.Transition{}
	for _, group := range selection.Groups {
		prepare := sync.OnceValue(func() func(app.Pair) app.Transition {
			return app.Transitions(group, selection.ChangedBelow, selection.HasDir)
		})
		for _, p := range group {
			groups[p] = prepare
		}
	}
	return func(p app.Pair) app.Transition { return groups[p]()(p) }
}

// surroundings gives each app the objects of all those that go to its cluster.
func surroundings(selection *target.Selection, known kinds.Table) map[app.Pair]*diff.Surroundings {
	around := map[app.Pair]*diff.Surroundings{}
	for _, group := range selection.Groups {
		clusters := map[string]*diff.Surroundings{}
		for _, p := range group {
			destination := p.Latest().Destination
			if clusters[destination] == nil {
				clusters[destination] = diff.NewSurroundings(known, func() []diff.Neighbour {
					return neighboursIn(group, destination)
				})
			}
			around[p] = clusters[destination]
		}
	}
	return around
}

func neighboursIn(group []app.Pair, destination string) []diff.Neighbour {
	var before, after []*manifest.Object
	for _, p := range group {
		if p.Old != nil && p.Old.Destination == destination {
			before = append(before, p.Old.Objects...)
		}
		if p.New != nil && p.New.Destination == destination {
			after = append(after, p.New.Objects...)
		}
	}
	return diff.Neighbours(before, after)
}

func compareApps(p app.Pair, t app.Transition, opts diff.Options) outcome {
	before, after := renderedApp(p.Old, t.Before), renderedApp(p.New, t.After)
	isUnknown := func(a *app.App) bool { return a != nil && a.NotRendered != "" }
	var o outcome
	if after.problem == "" && (isUnknown(p.Old) || isUnknown(p.New)) {
		o.Status = diff.OverlayNotRendered
	} else {
		opts.Fates, opts.Hooks, before.relabelled = t.Fates, t.Hooks, p.Relabel(t)
		o = compare(before, after, t.Waiting, opts)
	}
	o.Waiting = t.Waiting
	if o.Status.Fails() {
		return o
	}
	o.unseen, o.warnings = p.Unseen(), append(o.warnings, p.ChartWarnings(o.Status == diff.OverlayChanged)...)
	brought, known := p.Problems()
	for i, problem := range slices.Concat(brought, known) {
		if d := problem.Sentence(); problem.StopsApply && i < len(brought) {
			o.errors = append(o.errors, d)
		} else if problem.StopsApply || i < len(brought) {
			d.Severity = diag.Warning
			o.warnings = append(o.warnings, d)
			if i >= len(brought) {
				o.oldWarnings = append(o.oldWarnings, d)
			}
		}
	}
	return o
}

// renderedApp takes nil for the side that lacks the app. Objects may have come to that side from another app.
func renderedApp(a *app.App, objects []*manifest.Object) rendered {
	if a == nil {
		return rendered{objects: objects}
	}
	r := rendered{exists: true, objects: objects, warnings: slices.Clone(a.Warnings), Affixes: a.Affixes}
	if a.Err != nil {
		r.problem, r.forbidden = a.Err.Error(), diag.Of(a.Err).Code == diag.HostRefused
	}
	return r
}
