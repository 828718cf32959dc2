package app

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"kmt/internal/manifest"
)

// A Pair is one app before and after a change. The side that lacks it is nil.
type Pair struct{ Old, New *App }

// Latest returns the new side, or else the old one.
func (p Pair) Latest() *App {
	if p.New != nil {
		return p.New
	}
	return p.Old
}

// Pairs matches the apps of two sets by name, cluster by cluster. Those that only the old set has come last in each.
func Pairs(before, after *Set) (clusters [][]Pair) {
	left := slices.Clone(before.Clusters)
	take := func(isSame func(*Cluster) bool) *Cluster {
		i := slices.IndexFunc(left, isSame)
		if i < 0 {
			return nil
		}
		found := left[i]
		left = slices.Delete(left, i, i+1)
		return found
	}
	olds := make([]*Cluster, len(after.Clusters))
	for i, cluster := range after.Clusters {
		olds[i] = take(func(old *Cluster) bool { return old.Name == cluster.Name })
	}
	for i, cluster := range after.Clusters {
		if olds[i] == nil { // its name follows the path that it syncs, which may be what has changed
			olds[i] = take(func(old *Cluster) bool { return old.File == cluster.File })
		}
		if olds[i] == nil && cluster.Entry == ArgoCD {
			olds[i] = take(cluster.hasTheAppsOf)
		}
		clusters = append(clusters, pairApps(olds[i], cluster))
	}
	for _, old := range left {
		clusters = append(clusters, pairApps(old, &Cluster{}))
	}
	return clusters
}

// hasTheAppsOf reports whether an entry point starts with an app of another, whose directory it may have replaced.
func (c *Cluster) hasTheAppsOf(old *Cluster) bool {
	return slices.ContainsFunc(c.Apps, func(a *App) bool {
		return a.Parent == c.Apps[0] && slices.ContainsFunc(old.Apps, func(b *App) bool { return a.key() == b.key() })
	})
}

func pairApps(before, after *Cluster) (pairs []Pair) {
	if before == nil {
		before = &Cluster{}
	}
	olds := map[string]*App{}
	for _, a := range before.Apps {
		olds[a.key()] = a
	}
	for _, a := range after.Apps {
		pairs = append(pairs, Pair{olds[a.key()], a})
		delete(olds, a.key())
	}
	for _, a := range before.Apps {
		if olds[a.key()] == a {
			pairs = append(pairs, Pair{Old: a})
		}
	}
	return pairs
}

// key is unique in a cluster, even among names that are masked.
func (a *App) key() string { return a.Qualifier + " " + a.ID.Qualified() }

// IsAffected reports whether a change reaches the app. changed says whether it touches one of some files.
func (p Pair) IsAffected(changed func(files ...string) bool) bool {
	before, after := p.Old, p.New
	if before == nil || after == nil {
		return true
	}
	sameObject := func(a, b *manifest.Object) bool { return a == b || reflect.DeepEqual(a.Object, b.Object) }
	brought, _ := p.Problems()
	return p.readsChange(changed) || before.Spec != after.Spec || before.Pin != after.Pin ||
		before.Suspended != after.Suspended || before.NotRendered != after.NotRendered ||
		before.Omitted != after.Omitted ||
		(before.Err == nil) != (after.Err == nil) ||
		!maps.Equal(before.Unseen, after.Unseen) || brought != nil ||
		!slices.EqualFunc(before.Objects, after.Objects, sameObject)
}

func (p Pair) readsChange(changed func(files ...string) bool) bool {
	return slices.ContainsFunc([]*App{p.Old, p.New}, func(a *App) bool {
		return a != nil && a.Pin == "" && changed(a.Reads...)
	})
}

// Problems returns those of the new side: the ones that the old side lacks, and the rest.
func (p Pair) Problems() (brought, known []Problem) {
	had := map[string]bool{}
	for i := 0; p.Old != nil && i < len(p.Old.Problems); i++ {
		had[p.Old.Problems[i].Key()] = true
	}
	for i := 0; p.New != nil && i < len(p.New.Problems); i++ {
		if problem := p.New.Problems[i]; had[problem.Key()] {
			known = append(known, problem)
		} else {
			brought = append(brought, problem)
		}
	}
	return brought, known
}

// Unseen returns why the comparison of an affected app is incomplete, or "".
func (p Pair) Unseen() string {
	for _, a := range []*App{p.New, p.Old} {
		if a != nil && a.NotRendered != "" {
			return a.NotRendered
		}
	}
	if p.Old == nil || p.New == nil {
		return p.Latest().Omitted
	}
	if p.Old.Omitted != p.New.Omitted {
		return cmp.Or(p.New.Omitted, p.Old.Omitted)
	}
	for _, reason := range slices.Sorted(maps.Keys(p.New.Unseen)) {
		if old, had := p.Old.Unseen[reason]; had && old != p.New.Unseen[reason] {
			return reason
		}
	}
	return p.withheld()
}
