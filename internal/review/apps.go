package review

import (
	"slices"
	"sync"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/diff"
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
