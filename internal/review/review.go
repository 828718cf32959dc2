// Package review renders the targets that a change affects, before and after it, and gathers the edits that they share.
package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/predict"
	"kmt/internal/target"
)

// Options say how to compare each target.
type Options struct {
	diff.Options
	// ExcusesBroken lists as not compared, and not as an error, a target that was broken before and whose own files the
	// change leaves alone.
	ExcusesBroken bool
	Log           *diag.Log
	Progress      target.Progress
}

// Run compares the two sides of each selected target. The caller has isolated them.
func Run(ctx context.Context, selection *target.Selection, opts Options) (*diff.Result, error) {
	builder := kustomize.NewBuilder(2 * len(selection.Pairs))
	opts.Refusal = (&updateJudge{known: opts.Kinds}).refusal
	around := surroundings(selection, opts.Kinds)
	outcomes, shared, transition := map[target.Pair]outcome{}, edits{}, transitions(selection)
	run := func(pairs []target.Pair) error {
		return target.Each(ctx, pairs, opts.Progress, func(p target.Pair) (outcome, error) {
			if apps := p.Apps(); apps.Latest() != nil {
				inCluster := opts.Options
				inCluster.Around = around[apps]
				if a := apps.New; a != nil && a.Kind == app.Application {
					inCluster.Unsynced = func(o *manifest.Object) []manifest.Path { return predict.Unsynced(ctx, a.Definition, o) }
				}
				return compareApps(apps, transition(apps), inCluster), nil
			}
			return compare(renderOverlay(ctx, builder, p.Old), renderOverlay(ctx, builder, p.New), "", opts.Options), nil
		}, func(p target.Pair, o outcome, err error) error {
			if err != nil {
				o.Status, o.Reason = diff.OverlayBroken, err.Error()
			}
			identify(&o.Overlay, p)
			o.isExcused = opts.ExcusesBroken && o.oldProblem != "" && !selection.EditsOwnFiles(p)
			opts.Log.Add(o.warnings...)
			shared.add(o.Label(), o.edits)
			o.edits = nil // only those that no other target has are kept
			outcomes[p] = o
			return nil
		})
	}
	err := run(selection.Pairs)
	// The base revision's remote bases and redirects lead to more hosts as they are built.
	// What is allowed must not depend on which build came first, so the refused overlays get a second try.
	if err == nil && selection.Fetchers.New.AllowlistExpanded() {
		err = run(slices.DeleteFunc(slices.Clone(selection.Pairs), func(p target.Pair) bool { return !outcomes[p].refused }))
	}
	if err != nil {
		return nil, err
	}
	result := newResult(selection, outcomes, shared)
	if opts.Selector != nil && len(selection.Pairs) > 0 && !result.Incomplete() && !result.Differs() &&
		result.Compared() == 0 {
		return nil, fmt.Errorf("%w in the %s that the change affects", opts.NoMatch(), result.Review.Noun())
	}
	return result, selection.Old.Err()
}

// An outcome is what the change does to one target.
type outcome struct {
	diff.Overlay
	// oldWarnings are those of the base revision.
	warnings, oldWarnings []diag.Diagnostic
	// oldProblem is set if neither side builds.
	oldProblem string
	isExcused  bool
	edits      []edit
	fold       fold
	unchanged  int
	refused    bool // by the guard
	// unseen is why the comparison of an app is incomplete, and errors why its controller would apply none of it.
	unseen string
	errors []diag.Diagnostic
}

func compare(before, after rendered, waiting string, opts diff.Options) outcome {
	o := outcome{Overlay: status(before, after), warnings: after.warnings, refused: before.refused || after.refused}
	o.oldWarnings = before.warnings
	if o.Status == diff.OverlayBroken && !before.forbidden {
		o.oldProblem = before.problem
	}
	if o.Status.Fails() {
		return o
	}
	changes := diff.Between(before.objects, after.objects, opts)
	if r := before.relabelled; r.Before != nil {
		changes = o.foldLabels(r.Upgrade, changes, diff.Between(r.Before, after.objects, opts))
	}
	compared := len(changes)
	changes = slices.DeleteFunc(changes, func(c diff.Change) bool { return c.Action == diff.Unchanged && !c.Ignored })
	for i := range changes {
		if changes[i].Action != diff.Unchanged {
			changes[i].Waiting = cmp.Or(changes[i].Waiting, waiting)
		}
	}
	o.unchanged, o.edits = compared-len(changes), newNameNormalizer(before, after).edits(changes)
	differs := func(c diff.Change) bool { return c.Action != diff.Unchanged }
	if o.Status == diff.OverlayUnchanged && (o.fold.objects > 0 || slices.ContainsFunc(changes, differs)) {
		o.Status = diff.OverlayChanged
	}
	return o
}

const alsoBefore = " (it did not build at the base revision either)"

// status tells what can be told without comparing objects.
func status(before, after rendered) diff.Overlay {
	switch {
	case after.forbidden:
		return diff.Overlay{Status: diff.OverlayNotBuilt, Reason: after.problem}
	case after.problem != "" && before.problem != "" && !before.forbidden:
		return diff.Overlay{Status: diff.OverlayBroken, Reason: after.problem + alsoBefore}
	case after.problem != "":
		return diff.Overlay{Status: diff.OverlayBroken, Reason: after.problem}
	case before.forbidden:
		return diff.Overlay{Status: diff.OverlayNotBuilt, Reason: "at the base revision: " + before.problem}
	case !after.exists:
		return diff.Overlay{Status: diff.OverlayDeleted, Reason: before.problem}
	case !before.exists:
		return diff.Overlay{Status: diff.OverlayAdded}
	case before.problem != "":
		return diff.Overlay{Status: diff.OverlayRepaired, Reason: before.problem}
	}
	return diff.Overlay{Status: diff.OverlayUnchanged}
}
