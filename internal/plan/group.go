package plan

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// A part is one edit with the remarks that it causes, and the entries that have it.
type part struct {
	edit    Edit
	remarks []Remark
	entries []int
}

// group gives each distinct edit one row, which it shares with the other edits of just the same objects.
func group(entries []entry) (rows []Row) {
	var parts []*part
	byKey := map[string]*part{}
	for i, e := range entries {
		seen, action := map[string]int{}, e.Action
		if action == diff.NewGeneration { // it gets the same labels as the rest
			action = diff.Changed
		}
		for _, p := range e.parts() {
			key := fmt.Sprintf("%q %q %q %q", action, e.problem(), p.edit.key, texts(p.remarks))
			seen[key]++ // a list can gain two equal items
			key += fmt.Sprint(seen[key])
			if byKey[key] == nil {
				byKey[key], parts = p, append(parts, p)
			}
			if first := &byKey[key].edit; first.Field != p.edit.Field {
				first.Field = "image " + first.image
			}
			byKey[key].entries = append(byKey[key].entries, i)
		}
	}
	places := map[string]int{}
	for _, p := range parts {
		owners := fmt.Sprint(p.entries)
		if _, exists := places[owners]; !exists {
			places[owners], rows = len(rows), append(rows, newRow(entries, p.entries))
		}
		rows[places[owners]].add(p)
	}
	return rows
}

// parts has one for each edit or, for a change with none, one that is shared by objects of the same kind.
func (e entry) parts() (parts []*part) {
	edits := e.edits
	if edits == nil {
		edits = []Edit{{key: e.object.Kind}}
	}
	for _, edit := range edits {
		if strings.Contains(edit.key, mask.Hidden) { // the same mask can hide different values
			edit.key += e.object.Name
		}
		parts = append(parts, &part{edit: edit})
	}
	for _, remark := range e.remarks {
		isCause := overlapsAny(remark.fields)
		causes := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !isCause(p.edit.path) })
		if len(causes) == 0 {
			causes = parts
		}
		for _, p := range causes {
			p.remarks = append(p.remarks, remark)
		}
	}
	return parts
}

// overlapsAny returns a test of whether a path is at, above or below one of some fields, whatever the list item.
func overlapsAny(fields []manifest.Path) func(manifest.Path) bool {
	var distinct []manifest.Path
	seen := map[string]bool{}
	for _, field := range fields {
		if keys := field.Keys(); !seen[manifest.Pattern(keys...)] {
			distinct, seen[manifest.Pattern(keys...)] = append(distinct, manifest.Keys(keys...)), true
		}
	}
	return func(path manifest.Path) bool {
		return slices.ContainsFunc(distinct, manifest.Keys(path.Keys()...).Overlaps)
	}
}

func (e entry) problem() string {
	if e.Error == "" || e.Pos.Line == 0 || e.Action != diff.Failed {
		return e.Error
	}
	return diag.Diagnostic{Pos: e.Pos, Message: e.Error}.Error()
}

func texts(remarks []Remark) string {
	var b strings.Builder
	for _, remark := range remarks {
		b.WriteString(remark.Text + "\n")
	}
	return b.String()
}

// newRow joins the entries that have one name in different targets.
func newRow(entries []entry, owners []int) Row {
	first := entries[owners[0]]
	row := Row{Action: first.Action, Problem: first.problem(), Replaced: first.Recreated != ""}
	places := map[string][]int{}
	for _, owner := range owners {
		o := entries[owner].object
		at := slices.IndexFunc(places[o.Name], func(i int) bool { return isApart(row.Objects[i].Targets, o.Targets) })
		if at < 0 {
			o.Targets = slices.Clone(o.Targets)
			places[o.Name], row.Objects = append(places[o.Name], len(row.Objects)), append(row.Objects, o)
			continue
		}
		namesake := &row.Objects[places[o.Name][at]]
		for _, target := range o.Targets {
			at, _ := slices.BinarySearch(namesake.Targets, target)
			namesake.Targets = slices.Insert(namesake.Targets, at, target)
		}
	}
	return row
}

// isApart reports whether there are targets, and none is in both sorted lists.
func isApart(a, b []string) bool {
	return b != nil && !slices.ContainsFunc(b, func(target string) bool {
		_, isShared := slices.BinarySearch(a, target)
		return isShared
	})
}

func (r *Row) add(p *part) {
	if p.edit.Field != "" {
		if slices.ContainsFunc(p.remarks, func(remark Remark) bool { return remark.Level >= Risky && remark.fields != nil }) {
			p.edit.weight = vital
		}
		r.Edits = append(r.Edits, p.edit)
	}
	for _, remark := range p.remarks {
		if !slices.ContainsFunc(r.Remarks, func(had Remark) bool { return had.Text == remark.Text }) {
			r.Remarks, r.Level = append(r.Remarks, remark), max(r.Level, remark.Level)
		}
	}
}
