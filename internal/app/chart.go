package app

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/helm"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// ChartNotRendered is why an app with a chart is not, without --enable-helm.
const ChartNotRendered = "its Helm chart is not rendered"

// A Chart is one that an app has given to helm.
type Chart struct {
	// Key is that by which it is Opened.
	Key           string
	Name, Version string
	// Packaging is set if the controller packages it anew only when this differs. content differs wherever it does.
	Packaging, content string
	// Versions are all that its labels may carry.
	Versions []string
	// Asks are the groups of custom kinds that it may ask the cluster about, and absent those that no app defines.
	Asks, absent []string
	// Unknown names the sources of values that kmt cannot have.
	Unknown []string
	// These are those of a helm.Output.
	Generated   []string
	LooksUp     bool
	Unvalidated string
}

// AddChart records a release. out is nil if it has failed. unknown has a fingerprint of each source of values that kmt
// cannot have, by its name. files differs wherever the change touches the chart's own.
func (a *App) AddChart(key string, r helm.Release, out *helm.Output, unknown map[string]string, files string) {
	c := Chart{
		Key: key, Name: r.Chart.Name, Version: r.Chart.Version, Versions: r.Chart.Versions(), Asks: r.Chart.Asks(),
		Unknown: slices.Sorted(maps.Keys(unknown)), content: r.Chart.ID(),
	}
	inputs := Fingerprint(files, c.Version, r.Values, r.Name, r.Namespace)
	for name, sealed := range unknown {
		a.Unseen["it takes values from "+name+", which kmt cannot read, and which may have changed"] += sealed
	}
	if r.LacksValues {
		a.Unseen["its chart is rendered without the values that kmt cannot read, and may do more with them"] += inputs
	}
	if out != nil {
		c.Generated, c.LooksUp, c.Unvalidated = out.Generated, out.LooksUp, out.Unvalidated
		if out.LooksUp {
			a.Unseen["its chart calls lookup, and has changed; kmt shows only what it does if that finds nothing"] += files
		}
		if out.IsBlurred {
			a.Unseen["some fields of its chart differ on each render, and may hide a change"] += inputs
		}
	}
	a.Charts = append(a.Charts, c)
}

// Caveats says in what the chart's objects may differ from those in the cluster.
func (c Chart) Caveats() (caveats []string) {
	if c.Unknown != nil {
		caveats = append(caveats, "without the values of "+strings.Join(c.Unknown, ", "))
	}
	if c.LooksUp {
		caveats = append(caveats, "calls lookup")
	}
	return caveats
}

// StaleCharts warns of each that the change edits, and that the controller would not package anew.
func (p Pair) StaleCharts() (warnings []diag.Diagnostic) {
	for i := 0; p.Old != nil && p.New != nil && i < min(len(p.Old.Charts), len(p.New.Charts)); i++ {
		if old, c := p.Old.Charts[i], p.New.Charts[i]; c.Packaging != "" && c.Packaging == old.Packaging &&
			c.Version == old.Version && c.content != old.content {
			warnings = append(warnings, p.New.Pos().Warningf("chart-not-deployed", "Flux does not deploy this edit to "+
				"the chart %s while its version stays %s; raise it, or set reconcileStrategy: Revision", c.Name, c.Version))
		}
	}
	return warnings
}

// chartNotes has one line for each thing that kmt cannot know of the charts of some apps.
func chartNotes(apps []*App) (notes []diag.Diagnostic) {
	var generated, lookers, lacking, unvalidated, absent, unfetched []string
	needsFlag := false
	for _, a := range apps {
		needsFlag = needsFlag || a.Deferred == nil && strings.Contains(a.NotRendered+a.Omitted, ChartNotRendered)
		for _, c := range a.Charts {
			for _, field := range c.Generated {
				generated = append(generated, field+" in "+a.Name)
			}
			if c.LooksUp {
				lookers = append(lookers, a.Name)
			}
			if c.Unknown != nil {
				lacking = append(lacking, a.Name+" ("+strings.Join(c.Unknown, ", ")+")")
			}
			if c.absent != nil && a.unfetched != nil {
				absent, unfetched = append(absent, c.absent...), append(unfetched, a.unfetched...)
			}
			if c.Unvalidated != "" {
				unvalidated = append(unvalidated, c.Name+" ("+c.Unvalidated+")")
			}
		}
	}
	some := func(names []string) string {
		slices.Sort(names)
		return mask.Message(diag.Some(slices.Compact(names), 6))
	}
	add := func(names []string, format string) {
		if names != nil {
			notes = append(notes, diag.Notef(format, some(names)))
		}
	}
	if needsFlag {
		notes = append(notes, diag.Notef("Use --enable-helm to see inside charts."))
	}
	add(generated, "These fields differ on each real render, and have fixed values here that are not fit to apply: %s.")
	add(lookers, "These charts call lookup, which finds nothing without a cluster: %s.")
	add(lacking, "Rendered without the values that are encrypted or only in the cluster: %s.")
	add(unvalidated, "The values were not checked against the schema of %s.")
	if absent != nil {
		notes = append(notes, diag.Notef("Rendered as if the cluster had no CRDs of %s. They may be in a chart that "+
			"could not be fetched: %s.", some(absent), some(unfetched)))
	}
	return notes
}

// A Relabelling is the labels that change only because they carry the version of a chart.
type Relabelling struct {
	// Before is that of a Transition, with those labels as they are after the change.
	Before []*manifest.Object
	// Upgrade names the charts and their versions.
	Upgrade string
}

// Relabel returns the zero value if there are none.
func (p Pair) Relabel(t Transition) (r Relabelling) {
	if p.Old == nil || p.New == nil || len(p.Old.Charts) != len(p.New.Charts) {
		return r
	}
	var olds, news, upgrades []string
	for i, c := range p.New.Charts {
		old := p.Old.Charts[i]
		olds, news = append(olds, old.Versions...), append(news, c.Versions...)
		if old.Version != c.Version {
			upgrades = append(upgrades, c.Name+" "+old.Version+" → "+c.Version)
		} else if !slices.Equal(old.Versions, c.Versions) {
			upgrades = append(upgrades, c.Name+" "+c.Version)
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
