// Package report writes results for people and for programs, one file per format.
// What it is given is masked already; it escapes that for the place where it goes.
package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/escape"
)

// Summary writes what a diff was compared with, what follows from it, and the counts.
// With objects set, it also gives a line to each object that is not unchanged.
func Summary(w io.Writer, d Diff, objects bool) error {
	lines := contextLines(d.Result)
	for _, section := range d.Sections {
		var own []string
		if objects {
			own = objectLines(section)
		}
		_, errors := objectDiagnostics(section)
		own = slices.Concat(own, consequences(section), noteLinesOf(section), linesOf(errors))
		if section.Overlays != nil && own != nil {
			overlays := some(section.Overlays) // the diff itself names them all
			if objects {
				overlays = strings.Join(section.Overlays, ", ")
			}
			lines = append(lines, "In "+overlays+":")
			for i := range own {
				own[i] = "  " + own[i]
			}
		}
		lines = append(lines, own...)
	}
	inFull := func(labels []string) string { return strings.Join(labels, ", ") }
	lines = slices.Concat(lines, imageLines(d.Result), unvalidatedLines(d.Sections), orphanLines(d.Result),
		overlayLines(d.Review, inFull), linesOf(d.Notes), skippedLines(d.Skipped, "compared"), linesOf(d.Errors),
		d.findingLines())
	var b strings.Builder
	for _, line := range append(lines, d.totals()) {
		b.WriteString(escape.Message(line) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func orphanLines(d *diff.Result) []string {
	var names []string
	for _, id := range d.Orphans {
		names = append(names, id.Qualified())
	}
	if names == nil {
		return nil
	}
	return []string{"Orphans, old generations that nothing uses: " + strings.Join(names, ", ")}
}

// contextLines say what the old side is, where the command line does not.
func contextLines(d *diff.Result) []string {
	switch {
	case d.Review != nil:
		return []string{fmt.Sprintf("Compared %s with %s.", d.New, d.Old)}
	case d.Cluster != nil:
		return append([]string{comparedWith(d)}, methodLines(d)...)
	}
	return nil
}

func comparedWith(d *diff.Result) string {
	used := d.Namespaces()
	where := "namespace " + d.Cluster.Namespace
	if len(used) == 1 {
		where = "namespace " + used[0]
	} else if len(used) > 1 {
		where = "namespaces " + some(used)
	}
	return fmt.Sprintf("Compared with context %s, server %s, %s.", cmp.Or(d.Cluster.Context, "(none)"), d.Cluster.Server,
		where)
}

// methodLines say which apply was predicted, unless that is a plain kubectl apply.
func methodLines(d *diff.Result) []string {
	counts := map[string]int{}
	for c := range d.Changes() {
		if c.Method.Manager != "" && c.Action != diff.Pruned && c.Action != diff.LeftBehind {
			counts[c.Method.String()]++
		}
	}
	methods := slices.Sorted(maps.Keys(counts))
	for i, method := range methods {
		if len(methods) > 1 {
			methods[i] = fmt.Sprintf("%s for %d", method, counts[method])
		}
	}
	if methods == nil || methods[0] == (diff.Method{Manager: diff.KubectlClientSide}).String() {
		return nil
	}
	return []string{"Predicted " + strings.Join(methods, ", ") + "."}
}

func (d Diff) totals() string {
	var parts []string
	counts, plurals := d.Counts(), map[diff.Action]string{
		diff.NewGeneration: "new generations", diff.NeedsReplace: "need a replace",
	}
	for _, action := range diff.Actions() {
		if n := counts[action]; n > 1 && plurals[action] != "" {
			parts = append(parts, fmt.Sprintf("%d %s", n, plurals[action]))
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, words(action)))
		}
	}
	totals := cmp.Or(strings.Join(parts, ", "), "No objects compared") + "."
	switch {
	case d.Review != nil && parts == nil:
		totals = overlayTotals(d.Review)
	case d.Review != nil:
		totals = overlayTotals(d.Review) + " Objects: " + totals
	case d.Apps > 0:
		totals = "In " + diag.Count(d.Apps, "app") + ": " + totals
	}
	ignored := 0
	for _, section := range d.Sections {
		for _, c := range section.Changes {
			if c.Ignored {
				ignored += section.Times()
			}
		}
	}
	if ignored > 0 {
		totals += fmt.Sprintf(" --ignore hid the only changes to %d of them.", ignored)
	}
	if !d.SawDeletions {
		totals += " Use --prune to show deletions."
	}
	totals += d.checkTotals()
	if len(d.Skipped) > 0 {
		totals += " " + Incomplete(d.Skipped, "compared")
	}
	if d.FailsStrict() || d.checkFails(d.Strict) && !d.checkFails(false) {
		totals += " Failed by --strict."
	}
	return totals
}

// words returns an action as people read it.
func words(action diff.Action) string {
	if action == diff.NeedsReplace {
		return "needs a replace"
	}
	return strings.ReplaceAll(string(action), "-", " ")
}

// some lists the first few of many things.
func some(things []string) string { return diag.Some(things, 5) }
