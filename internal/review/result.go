package review

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/target"
)

// identify says which target an entry is about.
func identify(o *diff.Overlay, p target.Pair) {
	a := p.Latest().App
	if a == nil {
		o.Path, o.Class = p.Slashed(), diff.Overlays
		return
	}
	o.Path, o.Cluster, o.Kind, o.Pin, o.Class = a.Path, a.Cluster.Name, string(a.Kind), a.Pin, diff.Apps
	switch {
	case a.IsDefined():
		o.App, o.Namespace, o.Name = a.FullName(), a.Namespace, a.Name
		if a.Destination != "" {
			o.Destination = a.Target
		}
	case a.Kind == app.Overlay:
		o.Class = diff.Overlays
	case a.Kind == app.File:
		o.Class = diff.Files
	}
}

// newResult gives one error for all the targets that fail for the same reason.
func newResult(selection *target.Selection, outcomes map[target.Pair]outcome, shared edits) *diff.Result {
	const short = 12
	d := &diff.Result{
		New: "the work tree", Old: fmt.Sprintf("its merge-base with %s (%s)", selection.Revision, selection.Commit[:short]),
		Review:   &diff.Review{Unaffected: map[diff.Class]int{}, Unrelated: map[string]bool{}},
		Sections: shared.sections(), SawDeletions: true, Notes: selection.Assumptions(),
	}
	for _, pair := range selection.Unaffected {
		var o diff.Overlay
		identify(&o, pair)
		d.Review.Unaffected[o.Class]++
	}
	var reasons []string
	var folds []fold
	failed := map[string][]string{}
	fail := func(label, reason string) {
		if failed[reason] == nil {
			reasons = append(reasons, reason)
		}
		failed[reason] = append(failed[reason], label)
	}
	for _, pair := range selection.Pairs {
		o := outcomes[pair]
		d.Review.Unchanged, folds = d.Review.Unchanged+o.unchanged, append(folds, o.fold)
		d.Review.Overlays = append(d.Review.Overlays, o.Overlay)
		if o.isExcused {
			d.Skipped = append(d.Skipped, diag.BrokenBefore(o.Label(), o.oldProblem, strings.TrimSuffix(o.Reason, alsoBefore)))
		} else if o.Status.Fails() {
			fail(o.Label(), o.Reason)
		}
		for _, w := range o.oldWarnings {
			if _, isKnown := d.Review.Unrelated[w.Error()]; !isKnown { // every overlay repeats those of its bases
				d.Review.Unrelated[w.Error()] = w.Pos.File != "" && !selection.ChangedBelow(w.Pos.Abs())
			}
		}
		for _, err := range o.errors {
			fail(o.Label(), err.Error())
		}
		if o.unseen != "" {
			d.Skipped = append(d.Skipped, diag.Skipped{Path: o.Label(), Reason: o.unseen})
		}
	}
	d.Skipped, d.Notes = slices.Concat(d.Skipped, selection.Unread), slices.Concat(foldNotes(folds), d.Notes)
	for _, reason := range reasons {
		err := diag.Position{File: failed[reason][0]}.Errorf("%s", reason)
		if labels := failed[reason]; len(labels) > 1 {
			err = fmt.Errorf("%s\nin %s", reason, strings.Join(labels, ", "))
		}
		d.Errors = append(d.Errors, diag.Of(err))
	}
	return d
}
