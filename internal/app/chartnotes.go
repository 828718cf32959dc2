package app

import (
	"strings"

	"kmt/internal/diag"
	"kmt/internal/mask"
)

// chartNotes has one line for each thing that kmt cannot know of the charts of some apps.
func chartNotes(apps []*App, hasCluster bool) (notes []diag.Diagnostic) {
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
	if hasCluster {
		add(lookers, "These charts call lookup, which finds nothing here, so they may differ only for that: %s.")
		return notes
	}
	add(generated, "These fields differ on each real render, and have fixed values here that are not fit to apply: %s.")
	add(lookers, "These charts call lookup, which finds nothing without a cluster: %s.")
	add(lacking, "Rendered without the values that are encrypted or only in the cluster: %s.")
	add(secret, "A value from a Secret decides whether these templates render, so all their values are masked, and not "+
		"checked: %s.")
	add(unvalidated, "The values were not checked against the chart's schema: %s.")
	add(askers, "These charts render differently if the cluster has %[2]s: %[1]s. --helm-api-versions adds an API.",
		lacked(absent))
	add(unfetched, "Those CRDs may be in a chart that could not be fetched: %s.")
	return notes
}
