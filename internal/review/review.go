// Package review builds the overlays that a change affects, before and after it, and gathers the edits that they share.
package review

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kmt/internal/build"
	"kmt/internal/diff"
	"kmt/internal/repo"
	"kmt/internal/report"
)

// Options say how to build and compare each overlay.
type Options struct {
	Build   build.Options
	Pairing diff.Pairing
	Compare diff.Options
	// AllowRemote lets the work tree use hosts that the base revision does not. Offline allows none to either.
	AllowRemote, Offline bool
}

// A Review is a comparison under way.
type Review struct {
	opts       Options
	comparison *repo.Comparison
	old, new   *side
	guard      *build.Guard
	unwatch    func()

	outcomes map[string]Outcome // by path, without their edits
	edits    edits
}

// Start prepares to review the affected overlays: pass each to Examine, and its outcome to Add. Close must follow.
func Start(ctx context.Context, c *repo.Comparison, opts Options) (*Review, error) {
	r := &Review{opts: opts, comparison: c, unwatch: func() {}, outcomes: map[string]Outcome{}, edits: edits{}}
	if !opts.AllowRemote {
		r.guard = build.NewGuard(c.OldURLs, opts.Offline)
		r.unwatch = r.guard.Watch()
	}
	opts.Build.Cache = build.NewCache()
	r.old, r.new = &side{opts: opts.Build, guard: r.guard, trusted: true}, &side{opts: opts.Build, guard: r.guard}
	r.old.opts.FS, r.new.opts.FS = c.Old.FS(), c.New.FS()
	var olds, news []*repo.Needs
	for _, affected := range c.Affected {
		olds, news = append(olds, affected.Old), append(news, affected.New)
	}
	if err := errors.Join(r.old.copy(ctx, c.Old, c.Top, olds), r.new.copy(ctx, c.New, c.Top, news)); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close removes the review's temporary files and its guard.
func (r *Review) Close() {
	r.old.close()
	r.new.close()
	r.unwatch()
}

// An Outcome is what the change does to one overlay.
type Outcome struct {
	Warnings []string

	overlay            report.Overlay
	edits              []edit
	objects, unchanged int
	refused            bool
}

// Failed returns the outcome of an overlay that could not be examined.
func Failed(root repo.Affected, err error) Outcome {
	return Outcome{overlay: report.Overlay{Path: root.Slashed(), Status: report.OverlayBroken, Reason: err.Error()}}
}

// Examine builds and compares both sides of an overlay. It may be called from several goroutines.
func (r *Review) Examine(root repo.Affected) Outcome {
	before := r.old.build(root.Root, root.Old)
	after := r.new.build(root.Root, root.New)
	o := Outcome{Warnings: after.warnings, refused: build.IsRefusal(before.err) || build.IsRefusal(after.err)}
	o.overlay = report.Overlay{Path: root.Slashed(), Status: report.OverlayUnchanged}
	switch {
	case after.forbidden:
		o.overlay.Status, o.overlay.Reason = report.OverlayNotBuilt, after.err.Error()
	case after.err != nil && before.err != nil && !before.forbidden:
		o.overlay.Status, o.overlay.Reason = report.OverlayBroken, after.err.Error()+" (it did not build at the base revision either)"
	case after.err != nil:
		o.overlay.Status, o.overlay.Reason = report.OverlayBroken, after.err.Error()
	case before.forbidden:
		o.overlay.Status, o.overlay.Reason = report.OverlayNotBuilt, "at the base revision: "+before.err.Error()
	case root.New == nil:
		o.overlay.Status = report.OverlayDeleted
	case root.Old == nil:
		o.overlay.Status = report.OverlayAdded
	case before.err != nil:
		o.overlay.Status = report.OverlayRepaired
	}
	if o.overlay.Status.Fails() {
		return o
	}
	if before.err != nil {
		o.overlay.Reason = before.err.Error()
	}

	changes := diff.Between(before.objects, after.objects, r.opts.Pairing, r.opts.Compare)
	o.objects = len(changes)
	changes = slices.DeleteFunc(changes, func(c diff.Change) bool { return c.Action == diff.Unchanged && !c.Ignored })
	o.unchanged, o.edits = o.objects-len(changes), newDialect(before, after).edits(changes)
	if o.overlay.Status == report.OverlayUnchanged && slices.ContainsFunc(changes, func(c diff.Change) bool { return c.Action != diff.Unchanged }) {
		o.overlay.Status = report.OverlayChanged
	}
	return o
}

// Add records an outcome, keeping only those of its edits that no other overlay has shown.
func (r *Review) Add(o Outcome) {
	r.edits.add(o.overlay.Path, o.edits)
	o.edits = nil
	r.outcomes[o.overlay.Path] = o
}

// Again returns the overlays to examine a second time. The base revision's remote bases and redirects lead to more
// hosts as they are built, and what is allowed must not depend on which build came first.
func (r *Review) Again() []repo.Affected {
	if r.guard == nil || r.opts.Offline || !r.guard.Grew() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.comparison.Affected), func(root repo.Affected) bool {
		return !r.outcomes[root.Slashed()].refused
	})
}

// Result returns the review as a report, and how many objects were compared.
func (r *Review) Result() (d *report.Diff, objects int, err error) {
	d = &report.Diff{SawDeletions: true, Sections: r.edits.sections(), Review: &report.Review{Roots: r.comparison.Roots}}
	var reasons []string
	failed := map[string][]string{}
	for _, root := range r.comparison.Affected {
		o := r.outcomes[root.Slashed()]
		objects += o.objects
		d.Review.Unchanged += o.unchanged
		d.Review.Overlays = append(d.Review.Overlays, o.overlay)
		if reason := o.overlay.Reason; o.overlay.Status.Fails() {
			if failed[reason] == nil {
				reasons = append(reasons, reason)
			}
			failed[reason] = append(failed[reason], o.overlay.Path)
		}
	}
	for _, reason := range reasons {
		message := failed[reason][0] + ": " + reason
		if paths := failed[reason]; len(paths) > 1 {
			message = reason + "\nin " + strings.Join(paths, ", ")
		}
		d.Errors = append(d.Errors, message)
	}
	return d, objects, r.comparison.Old.Err()
}
