package app

import (
	"context"
	"fmt"
	"slices"

	"kmt/internal/helm"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
)

// followCRDs gives each chart its cluster's APIs, and reports whether that may change any. It opens the apps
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
			for _, key := range a.Deferred {
				o.apis[apisKey{isBase, key}] = known
			}
			for _, c := range a.Charts {
				changed = o.renew(apisKey{isBase, c.Key}, c, known) || changed
				missing = append(missing, slices.DeleteFunc(slices.Concat(c.Lacks, c.MayLack), func(group string) bool {
					return len(helm.Among(known, []string{group})) > 0
				})...)
			}
		}
	}
	if shifting := shiftingGroups(group); missing != nil || shifting != nil {
		unfetched := o.openRelated(ctx, group, sorted(missing), shifting)
		for _, p := range group {
			p.Latest().unfetched = unfetched
		}
	}
	return changed
}

// renew gives a chart the APIs that are now known, if it may then render otherwise.
func (o *Opened) renew(key apisKey, c Chart, known []string) bool {
	// A new group matters only to a chart that lacks one.
	inItsGroups := helm.Among(known, helm.GroupsOf(c.apis))
	if !c.AsksForAPIs || o.isSettled[key] || slices.Equal(c.apis, known) ||
		!c.LacksAPIs && slices.Equal(c.apis, inItsGroups) {
		return false
	}
	// A chart that renders a CRD only while the cluster lacks it would go back and forth.
	o.apis[key], o.isSettled[key] = known, len(inItsGroups) < len(c.apis)
	return true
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
	for i, p := range deferred {
		chart := charts[i]
		mayAsk := func(group string) bool { return chart.MayAsk(group, fmt.Sprint(p.Latest().Definition.Object)) }
		switch {
		case chart == nil && p.Latest().Peek != nil && shifting == nil:
			unfetched = append(unfetched, p.Latest().Name)
		case chart == nil || chart.MayDefine(missing) || slices.ContainsFunc(shifting, mayAsk):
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
