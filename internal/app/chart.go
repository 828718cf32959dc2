package app

import (
	"maps"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/helm"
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
	// apis differs wherever the answers to Asks do.
	apis          string
	parts         []helm.Part
	tellsUpgrades bool
	// Asks are the groups of custom kinds that it may ask the cluster about.
	Asks []string
	// Unknown names the sources of values that kmt cannot have.
	Unknown []string
	// Output has no objects, and is the zero value if helm has failed.
	helm.Output
}

// AddChart records a release. out is nil if it has failed. unknown has a fingerprint of each source of values that kmt
// cannot have, by its name. files differs wherever the change touches the chart's own.
func (a *App) AddChart(key string, r helm.Release, out *helm.Output, unknown map[string]string, files string) {
	c := Chart{
		Key: key, Name: r.Chart.Name, Version: r.Chart.Version, content: r.Chart.ID(), parts: r.Chart.Parts(),
		tellsUpgrades: r.Chart.TellsUpgrades(), Asks: r.Chart.Asks(), Unknown: slices.Sorted(maps.Keys(unknown)),
	}
	c.apis = strings.Join(helm.Among(r.ClusterAPIs, c.Asks), ",")
	if out != nil {
		c.Output, c.Objects = *out, nil
	}
	inputs := Fingerprint(files, c.Version, r.Values, r.Name, r.Namespace)
	for name, sealed := range unknown {
		a.Unseen["it takes values from "+name+", which kmt cannot read, and which may have changed"] += sealed
	}
	// One that holds on a single side counts too.
	mark := func(holds bool, fingerprint, reason string) {
		a.Unseen[reason] += map[bool]string{true: fingerprint}[holds]
	}
	mark(r.LacksValues, inputs, "its chart is rendered without the values that kmt cannot read, and may do more with them")
	mark(c.LooksUp, files, "its chart calls lookup, and has changed; kmt shows only what it does if that finds nothing")
	mark(c.IsBlurred, inputs, "some fields of its chart differ on each render, and may hide a change")
	for _, warning := range r.Chart.Warnings {
		a.Warnings = append(a.Warnings, a.Pos().Warningf("stale-dependency", "%s", warning))
	}
	a.Charts = append(a.Charts, c)
}

// charts pairs those of the two sides.
func (p Pair) charts(yield func(old, now Chart) bool) {
	for i := 0; p.Old != nil && p.New != nil && i < min(len(p.Old.Charts), len(p.New.Charts)); i++ {
		if !yield(p.Old.Charts[i], p.New.Charts[i]) {
			return
		}
	}
}

// withheld returns why a change to what a chart renders only with other CRDs is not shown, or "".
func (p Pair) withheld() string {
	for old, c := range p.charts {
		if old.Withheld != c.Withheld && (old.apis == c.apis || old.content != c.content) { // or else the CRDs come or go
			return "its chart also changes what it renders if the cluster has " +
				diag.Some(sorted(slices.Concat(old.Lacks, c.Lacks)), 3) + ", which no app defines; see --helm-api-versions"
		}
	}
	return ""
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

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
	for old, c := range p.charts {
		if c.Packaging != "" && c.Packaging == old.Packaging && c.Version == old.Version && c.content != old.content {
			warnings = append(warnings, p.New.Pos().Warningf("chart-not-deployed", "Flux does not deploy this edit to "+
				"the chart %s while its version stays %s; raise it, or set reconcileStrategy: Revision", c.Name, c.Version))
		}
	}
	return warnings
}

// chartNotes has one line for each thing that kmt cannot know of the charts of some apps.
func chartNotes(apps []*App) (notes []diag.Diagnostic) {
	var generated, lookers, lacking, unvalidated, secret, absent, askers, unfetched []string
	const most = 6
	needsFlag := false
	for _, a := range apps {
		needsFlag = needsFlag || a.Deferred == nil && strings.Contains(a.NotRendered+a.Omitted, ChartNotRendered)
		list := func(lines *[]string, details ...string) {
			if len(details) > 0 && details[0] != "" {
				*lines = append(*lines, a.Name+" ("+diag.Some(sorted(details), most/2)+")")
			}
		}
		for _, c := range a.Charts {
			list(&generated, c.Generated...)
			list(&lacking, c.Unknown...)
			list(&secret, c.Secret...)
			list(&unvalidated, c.Unvalidated)
			if c.LooksUp {
				lookers = append(lookers, a.Name)
			}
			if c.Withheld != "" {
				absent, askers, unfetched = append(absent, c.Lacks...), append(askers, a.Name), append(unfetched, a.unfetched...)
			}
		}
	}
	some := func(names []string) string { return mask.Message(diag.Some(sorted(names), most)) }
	add := func(names []string, format string, more ...any) {
		if names != nil {
			notes = append(notes, diag.Notef(format, append([]any{some(names)}, more...)...))
		}
	}
	if needsFlag {
		notes = append(notes, diag.Notef("Use --enable-helm to see inside charts."))
	}
	add(generated, "These fields differ on each real render, and have fixed values here that are not fit to apply: %s.")
	add(lookers, "These charts call lookup, which finds nothing without a cluster: %s.")
	add(lacking, "Rendered without the values that are encrypted or only in the cluster: %s.")
	add(secret, "A value from a Secret decides whether these templates render, so all their values are masked, and not "+
		"checked: %s.")
	add(unvalidated, "The values were not checked against the chart's schema: %s.")
	add(askers, "These charts render differently if the cluster has %[2]s, which no app defines: %[1]s. "+
		"--helm-api-versions adds an API.", some(absent))
	add(unfetched, "Those CRDs may be in a chart that could not be fetched: %s.")
	return notes
}
