package app

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"kmt/internal/helm"
	"kmt/internal/manifest"
)

// A Relabelling is the labels that change only because they carry the version of a chart.
type Relabelling struct {
	// Before is that of a Transition, with those labels as they are after the change.
	Before []*manifest.Object
	// Upgrade names the charts and their versions.
	Upgrade string
}

// Relabel returns the zero value if there are none.
func (p Pair) Relabel(t Transition) (r Relabelling) {
	var olds, news, upgrades []string
	for old, c := range p.charts {
		olds, news = append(olds, old.versions()...), append(news, c.versions()...)
		if upgrade := c.upgradeFrom(old); upgrade != "" {
			upgrades = append(upgrades, upgrade)
		}
	}
	if upgrades == nil {
		return r
	}
	after := map[manifest.ID]*manifest.Object{}
	for _, o := range t.After {
		after[o.ID()] = o
	}
	r = Relabelling{Before: slices.Clone(t.Before), Upgrade: strings.Join(upgrades, ", ")}
	for i, o := range t.Before {
		if now := after[o.ID()]; now != nil && !reflect.DeepEqual(o.Object, now.Object) {
			r.Before[i] = relabel(o, now, olds, news)
		}
	}
	return r
}

// versions returns all that its labels may carry.
func (c Chart) versions() (versions []string) {
	for _, part := range c.parts {
		versions = append(versions, strings.ReplaceAll(part.Version, "+", "_"), cmp.Or(part.AppVersion, part.Version))
	}
	return versions
}

// upgradeFrom names the outermost part whose version changes, or returns "".
func (c Chart) upgradeFrom(old Chart) string {
	for i, now := range c.parts {
		j := slices.IndexFunc(old.parts, func(was helm.Part) bool { return was.Name == now.Name })
		switch {
		case j < 0 && i == 0:
			return old.Name + " " + old.Version + " → " + c.Name + " " + c.Version
		case j < 0 || slices.Contains(old.parts, now):
		case old.parts[j].Version != now.Version:
			return now.Name + " " + old.parts[j].Version + " → " + now.Version
		default:
			return now.Name + " " + now.Version + ", app " + old.parts[j].AppVersion + " → " + now.AppVersion
		}
	}
	return ""
}

// relabel leaves what cannot change in place: a selector, and the claims of a StatefulSet.
func relabel(old, now *manifest.Object, olds, news []string) *manifest.Object {
	// stem returns what comes before one of some versions in a label.
	stem := func(value any, versions []string) (stems []string) {
		for _, version := range versions {
			if start, found := strings.CutSuffix(manifest.Get[string](value), version); found && version != "" &&
				(start == "" || start == "v" || strings.HasSuffix(start, "-")) {
				stems = append(stems, start)
			}
		}
		return stems
	}
	o := old.Clone()
	selector := manifest.Get[manifest.Fields](now.Object, "spec", "selector", "matchLabels")
	manifest.Walk(o.Object, nil, func(at manifest.Path, value any) bool {
		keys := at.Keys()
		if n := len(keys); n < 2 || keys[n-2] != "metadata" || keys[n-1] != "labels" {
			return n == 0 || keys[n-1] != "volumeClaimTemplates" && keys[n-1] != "openAPIV3Schema"
		}
		labels := manifest.Get[manifest.Fields](value)
		for key, was := range labels {
			is, _ := at.Key(key).Lookup(now.Object)
			if selector[key] == nil && slices.ContainsFunc(stem(was, olds), func(start string) bool {
				return slices.Contains(stem(is, news), start)
			}) {
				labels[key] = is
			}
		}
		return false
	})
	return o
}
