package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/escape"
	"kmt/internal/manifest"
)

// Summary writes what a diff was compared with, what follows from it, and the counts.
// With objects set, it also gives a line to each object that is not unchanged.
func Summary(w io.Writer, d *Diff, objects bool) error {
	lines := []string{d.comparedWith()}
	if methods := d.methods(); methods != "" {
		lines = append(lines, methods)
	}
	for _, section := range d.Sections {
		var own []string
		name := section.namer()
		if objects {
			own = section.objects(name)
		}
		own = append(own, section.consequences(name)...)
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
	if d.Orphans != nil {
		var names []string
		for _, id := range d.Orphans {
			names = append(names, id.Qualified())
		}
		lines = append(lines, "Orphans, old generations that nothing uses: "+strings.Join(names, ", "))
	}
	lines = slices.Concat(lines, d.Review.lines(), d.Notes, skippedLines(d.Skipped, "compared"))
	for _, message := range d.Errors {
		lines = append(lines, "error: "+message)
	}
	var b strings.Builder
	for _, line := range append(lines, d.totals()) {
		b.WriteString(escape.Message(line) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (d *Diff) comparedWith() string {
	if d.Cluster == nil {
		return fmt.Sprintf("Compared %s with %s.", d.New, d.Old)
	}
	used := namespaces(slices.Collect(d.Changes()))
	where := "namespace " + d.Cluster.Namespace
	if len(used) == 1 {
		where = "namespace " + used[0]
	} else if len(used) > 1 {
		where = "namespaces " + some(used)
	}
	return fmt.Sprintf("Compared with context %s, server %s, %s.", cmp.Or(d.Cluster.Context, "(none)"), d.Cluster.Server, where)
}

func namespaces(changes []*diff.Change) []string {
	used := map[string]bool{}
	for _, c := range changes {
		used[c.ID.Namespace] = true
	}
	delete(used, "")
	return slices.Sorted(maps.Keys(used))
}

// methods says which apply was predicted, or returns "" offline.
func (d *Diff) methods() string {
	counts := map[string]int{}
	for c := range d.Changes() {
		if m := c.Method; m.Tool != "" {
			counts[fmt.Sprintf("a %s apply by %s (%s)", m.Mode, m.Manager, m.Tool)]++
		} else if m.Manager != "" {
			counts[fmt.Sprintf("a %s apply by %s", m.Mode, m.Manager)]++
		}
	}
	methods := slices.Sorted(maps.Keys(counts))
	for i, method := range methods {
		if len(methods) > 1 {
			methods[i] = fmt.Sprintf("%s for %d", method, counts[method])
		}
	}
	if methods == nil {
		return ""
	}
	return "Predicted " + strings.Join(methods, ", ") + "."
}

func (d *Diff) totals() string {
	var parts []string
	counts, plurals := d.Counts(), map[diff.Action]string{diff.NewGeneration: "new generations", diff.NeedsReplace: "need a replace"}
	for _, action := range diff.Actions() {
		if n := counts[action]; n > 1 && plurals[action] != "" {
			parts = append(parts, fmt.Sprintf("%d %s", n, plurals[action]))
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, words(action)))
		}
	}
	totals := cmp.Or(strings.Join(parts, ", "), "No objects compared") + "."
	if d.Review != nil && parts == nil {
		totals = d.Review.totals()
	} else if d.Review != nil {
		totals = d.Review.totals() + " Objects: " + totals
	}
	ignored := 0
	for _, section := range d.Sections {
		for _, c := range section.Changes {
			if c.Ignored {
				ignored += section.times()
			}
		}
	}
	if ignored > 0 {
		totals += fmt.Sprintf(" --ignore hid the only changes to %d of them.", ignored)
	}
	if !d.SawDeletions {
		totals += " Deletions were not looked for; --prune does that."
	}
	if len(d.Skipped) > 0 {
		totals += " " + Incomplete(d.Skipped, "compared")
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
func some(things []string) string {
	const few = 5
	if len(things) <= few+1 {
		return strings.Join(things, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(things[:few], ", "), len(things)-few)
}

// namer returns a way to name objects, which gives their namespaces only if the section has several.
func (s Section) namer() func(manifest.ID) string {
	if len(namespaces(slices.Collect((&Diff{Sections: []Section{s}}).Changes()))) > 1 {
		return manifest.ID.Qualified
	}
	return manifest.ID.String
}
