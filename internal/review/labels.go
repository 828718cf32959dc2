package review

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// A fold is the changes to labels that only carry a chart's version. They get one line, and no diff.
type fold struct {
	upgrade string
	labels  []string
	objects int
	// restarts are the workloads that nothing else restarts.
	restarts []string
}

// foldLabels takes the changes of an app as they are, and as they would be without such labels. It returns the second.
func (o *outcome) foldLabels(upgrade string, whole, rest []diff.Change) []diff.Change {
	o.fold.upgrade = upgrade
	byID := map[manifest.ID]diff.Change{}
	for _, c := range whole {
		byID[c.ID] = c
	}
	return slices.DeleteFunc(rest, func(c diff.Change) bool {
		folded := slices.DeleteFunc(slices.Clone(byID[c.ID].Fields), func(field manifest.Path) bool {
			return slices.ContainsFunc(c.Fields, func(shown manifest.Path) bool { return field.Covers(shown) })
		})
		for _, field := range folded {
			o.fold.labels = append(o.fold.labels, field[len(field)-1].Key)
		}
		if len(folded) > 0 {
			o.fold.objects++
		}
		if byID[c.ID].Restart != nil && c.Restart == nil {
			o.fold.restarts = append(o.fold.restarts, c.ID.String())
		}
		return len(folded) > 0 && c.Action == diff.Unchanged
	})
}

// foldNotes gives one line to each upgrade, however many apps have it.
func foldNotes(folds []fold) (notes []diag.Diagnostic) {
	var merged []fold
	for _, f := range folds {
		i := slices.IndexFunc(merged, func(other fold) bool { return other.upgrade == f.upgrade })
		switch {
		case f.objects == 0:
		case i < 0:
			merged = append(merged, f)
		default:
			m := &merged[i]
			m.labels, m.restarts = slices.Concat(m.labels, f.labels), slices.Concat(m.restarts, f.restarts)
			m.objects += f.objects
		}
	}
	for _, f := range merged {
		slices.Sort(f.labels)
		slices.Sort(f.restarts)
		objects := fmt.Sprint(f.objects, " objects")
		if f.objects == 1 {
			objects = "1 object"
		}
		line := fmt.Sprintf("Chart %s: the version in the labels of %s changes, and is not shown (%s).", f.upgrade, objects,
			strings.Join(slices.Compact(f.labels), ", "))
		if f.restarts != nil {
			line += " That restarts " + diag.Some(slices.Compact(f.restarts), 8) + "."
		}
		notes = append(notes, diag.Notef("%s", line))
	}
	return notes
}
