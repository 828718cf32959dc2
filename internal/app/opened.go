package app

import (
	"context"
	"slices"

	"kmt/internal/helm"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
)

// Downloads is how many apps are worked on at once while they may wait for hosts.
const Downloads = 8

// Opened is what one round of discovery leaves for the next.
//
// A chart, or a source in another repository, costs a download or a run of helm. So a round leaves those unrendered,
// and the next opens the ones that turn out to be needed. What they render may define further apps, or CRDs that
// another chart asks about.
type Opened struct {
	keys map[string]bool
	// apis are the custom ones that the cluster of each chart has.
	apis          map[apisKey][]string
	isOnBothSides map[string]bool
	rounds        int
}

type apisKey struct {
	isBase bool
	chart  string
}

// Has reports whether something is to be fetched or rendered.
func (o *Opened) Has(key string) bool { return o.keys[key] }

// APIs returns those for the chart with a key.
func (o *Opened) APIs(key string, isBase bool) []string { return o.apis[apisKey{isBase, key}] }

// IsOnBothSides reports whether a review has the app of a chart both before and after the change.
func (o *Opened) IsOnBothSides(key string) bool { return o.isOnBothSides[key] }

// Wanted says which apps a command needs the objects of.
type Wanted struct {
	// Pair sees each in order.
	Pair func(Pair) bool
	// Globs must each match an app. If one does not, the app may be in any chart.
	Globs []string
}

// Extend takes the apps of a round, and reports whether another is needed.
func (o *Opened) Extend(ctx context.Context, groups [][]Pair, wanted Wanted) (again bool) {
	const mostRounds = 25
	if o.keys == nil {
		o.keys, o.apis, o.isOnBothSides = map[string]bool{}, map[apisKey][]string{}, map[string]bool{}
	}
	all, count := slices.Concat(groups...), len(o.keys)
	lacksOne := slices.ContainsFunc(wanted.Globs, func(glob string) bool {
		return !slices.ContainsFunc(all, func(p Pair) bool { return p.Latest().Matches(glob) })
	})
	for i, hasAny := 0, slices.ContainsFunc(all, Pair.isDeferred); hasAny && i < len(all); i++ {
		if wanted.Pair(all[i]) || lacksOne {
			o.open(all[i])
		}
	}
	for _, p := range all {
		if p.Old != nil && p.New != nil {
			again = again || slices.ContainsFunc(slices.Concat(p.Old.Charts, p.New.Charts), func(c Chart) bool {
				return c.tellsUpgrades && !o.isOnBothSides[c.Key]
			})
			for _, key := range slices.Concat(p.Old.keys(), p.New.keys()) {
				o.isOnBothSides[key] = true
			}
		}
	}
	for _, group := range groups {
		again = o.followCRDs(ctx, group) || again
	}
	o.rounds++
	return (again || len(o.keys) > count) && o.rounds < mostRounds && ctx.Err() == nil
}

func (p Pair) sides() []*App {
	return slices.DeleteFunc([]*App{p.Old, p.New}, func(a *App) bool { return a == nil })
}

// keys returns those of its charts, rendered or not, and of all else that is deferred.
func (a *App) keys() []string {
	keys := slices.Clone(a.Deferred)
	for _, c := range a.Charts {
		keys = append(keys, c.Key)
	}
	return keys
}

func (p Pair) isDeferred() bool {
	return p.Old != nil && p.Old.Deferred != nil || p.New != nil && p.New.Deferred != nil
}

func (o *Opened) open(p Pair) {
	for _, a := range p.sides() {
		for _, key := range a.Deferred {
			o.keys[key] = true
		}
	}
}

// followCRDs gives each chart its cluster's APIs, and reports whether any that it asks about change. It opens the apps
// that may have those that are missing, and the charts that ask about those which come or go.
func (o *Opened) followCRDs(ctx context.Context, group []Pair) (changed bool) {
	if !slices.ContainsFunc(group, func(p Pair) bool { return p.Latest().Peek != nil || p.Latest().Charts != nil }) {
		return false
	}
	var missing []string
	apis := map[bool]map[string][]string{true: apisByDestination(group, true), false: apisByDestination(group, false)}
	for _, p := range group {
		for _, a := range p.sides() {
			isBase := a == p.Old
			known := apis[isBase][a.Destination]
			for _, c := range a.Charts {
				changed = changed || !slices.Equal(helm.Among(o.APIs(c.Key, isBase), c.Asks), helm.Among(known, c.Asks))
				missing = append(missing, slices.DeleteFunc(slices.Clone(c.Lacks), func(group string) bool {
					return len(helm.Among(known, []string{group})) > 0
				})...)
			}
			for _, key := range a.keys() {
				o.apis[apisKey{isBase, key}] = known
			}
		}
	}
	if shifting := shiftingGroups(group); missing != nil || shifting != nil {
		unfetched := o.openRelated(ctx, group, missing, shifting)
		for _, p := range group {
			p.Latest().unfetched = unfetched
		}
	}
	return changed
}

// openRelated opens the apps that may define the missing groups, or ask about the shifting ones. It returns the names
// of those that stay closed only because their charts cannot be had.
func (o *Opened) openRelated(ctx context.Context, group []Pair, missing, shifting []string) (unfetched []string) {
	deferred := slices.DeleteFunc(slices.Clone(group), func(p Pair) bool { return !p.isDeferred() })
	charts := make([]*helm.Chart, len(deferred))
	parallel.Each(ctx, Downloads, deferred, func(i int, p Pair) error {
		if peek := p.Latest().Peek; peek != nil {
			charts[i] = peek()
		}
		return nil
	})
	isShifting := func(group string) bool { return slices.Contains(shifting, group) }
	for i, p := range deferred {
		switch chart := charts[i]; {
		case chart == nil && p.Latest().Peek != nil && shifting == nil:
			unfetched = append(unfetched, p.Latest().Name)
		case chart == nil || chart.MayDefine(missing) || slices.ContainsFunc(chart.Asks(), isShifting):
			o.open(p)
		}
	}
	return unfetched
}

func apisByDestination(group []Pair, isBase bool) map[string][]string {
	objects, apis := map[string][]*manifest.Object{}, map[string][]string{}
	for _, p := range group {
		if a := map[bool]*App{true: p.Old, false: p.New}[isBase]; a != nil {
			objects[a.Destination] = append(objects[a.Destination], a.Objects...)
		}
	}
	for destination, all := range objects {
		apis[destination] = helm.APIsOf(all)
	}
	return apis
}

// shiftingGroups returns those in which the change adds or removes an API.
func shiftingGroups(group []Pair) (groups []string) {
	if !slices.ContainsFunc(group, func(p Pair) bool { return p.Old != nil }) {
		return nil
	}
	for _, p := range group {
		before, after := helm.APIsOf(p.Old.objects()), helm.APIsOf(p.New.objects())
		for _, api := range slices.Concat(before, after) {
			if slices.Contains(before, api) != slices.Contains(after, api) && !slices.Contains(groups, helm.GroupOf(api)) {
				groups = append(groups, helm.GroupOf(api))
			}
		}
	}
	return groups
}
