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
	// Target has what the controller reinstalls it for a change of, by the words for each. It is nil if the
	// controller knows only installs.
	Target map[string]string
	// apis are the custom ones that it has been given.
	apis                     []string
	parts                    []helm.Part
	tellsUpgrades, isUpgrade bool
	// Unknown names the sources of values that kmt cannot have.
	Unknown []string
	// Output has no objects.
	helm.Output
}

// AddChart records a release. out may be nil. unknown has a fingerprint of each source of values that kmt
// cannot have, by its name. files differs wherever the change touches the chart's own.
func (a *App) AddChart(key string, r helm.Release, out *helm.Output, unknown map[string]string, files string) {
	c := Chart{
		Key: key, Name: r.Chart.Name, Version: r.Chart.Version, content: r.Chart.ID(), parts: r.Chart.Parts(),
		tellsUpgrades: r.Chart.TellsUpgrades(), isUpgrade: r.IsUpgrade, apis: r.ClusterAPIs,
		Unknown: slices.Sorted(maps.Keys(unknown)),
	}
	if out != nil {
		c.Output, c.Objects = *out, nil
	}
	inputs := Fingerprint(files, c.Version, r.Values, r.Name, r.Namespace)
	for name, sealed := range unknown {
		a.Unseen["it takes values from "+name+", which kmt cannot read, and which may have changed"] += sealed
	}
	// One that holds on a single side counts too.
	mark := func(holds bool, fingerprint, reason string) {
		if !holds {
			fingerprint = ""
		}
		a.Unseen[reason] += fingerprint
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
		groups := slices.Concat(old.Lacks, old.MayLack, c.Lacks, c.MayLack)
		hasOtherCRDs := !slices.Equal(helm.Among(old.apis, groups), helm.Among(c.apis, groups))
		if old.Withheld != c.Withheld && (!hasOtherCRDs || old.content != c.content) {
			return "its chart also changes what it renders if the cluster has " + lacked(slices.Concat(old.Lacks, c.Lacks)) +
				"; see --helm-api-versions"
		}
	}
	return ""
}

func lacked(groups []string) string {
	if groups == nil {
		return "a CRD that no app defines"
	}
	return mask.Message(diag.Some(sorted(groups), 3)) + ", which no app defines"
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

// ReinstallFor returns in what its Target differs from an earlier one, or "".
func (c Chart) ReinstallFor(earlier map[string]string) string {
	for _, what := range slices.Sorted(maps.Keys(c.Target)) {
		if was, had := earlier[what]; had && was != c.Target[what] {
			return what
		}
	}
	return ""
}

// ChartWarnings are about the changes that Flux does not deploy as an upgrade.
func (p Pair) ChartWarnings(objectsDiffer bool) (warnings []diag.Diagnostic) {
	for old, c := range p.charts {
		if what := c.ReinstallFor(old.Target); what != "" {
			warnings = append(warnings, p.New.Pos().Warningf("reinstall", "the release's %s changes, so Flux uninstalls it "+
				"and installs it again; that also deletes the objects that stay the same, and their data", what))
		} else if objectsDiffer && c.Packaging != "" && c.Packaging == old.Packaging && c.Version == old.Version &&
			c.content != old.content {
			warnings = append(warnings, p.New.Pos().Warningf("chart-not-deployed", "Flux does not deploy this edit to "+
				"the chart %s while its version stays %s; raise it, or set reconcileStrategy: Revision", c.Name, c.Version))
		}
	}
	return warnings
}
