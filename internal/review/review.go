// Package review renders the targets that a change affects, before and after it, and gathers the edits that they share.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/kustomize"
	"kmt/internal/target"
)

// Options say how to compare each target.
type Options struct {
	diff.Options
	Log      *diag.Log
	Progress target.Progress
}

// Run compares the two sides of each selected target.
func Run(ctx context.Context, selection *target.Selection, opts Options) (*diff.Result, error) {
	builder := kustomize.NewBuilder(2 * len(selection.Pairs))
	before := &side{builder: builder, tree: selection.Old}
	after := &side{builder: builder, tree: selection.New}
	defer before.close()
	defer after.close()
	var olds, news []*target.Target
	for _, pair := range selection.Pairs {
		olds, news = append(olds, pair.Old), append(news, pair.New)
	}
	if err := errors.Join(before.copy(ctx, selection.Top, olds), after.copy(ctx, selection.Top, news)); err != nil {
		return nil, err
	}

	outcomes, shared, transition := map[target.Pair]outcome{}, edits{}, transitions(selection)
	run := func(pairs []target.Pair) error {
		return target.Each(ctx, pairs, opts.Progress, func(p target.Pair) (outcome, error) {
			if apps := p.Apps(); apps.Latest() != nil {
				return compareApps(apps, transition(apps), opts.Options), nil
			}
			return compare(before.render(ctx, p.Old, p.Abs), after.render(ctx, p.New, p.Abs), "", opts.Options), nil
		}, func(p target.Pair, o outcome, err error) error {
			if err != nil {
				o.Status, o.Reason = diff.OverlayBroken, err.Error()
			}
			identify(&o.Overlay, p)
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
	warnings  []diag.Diagnostic
	edits     []edit
	fold      fold
	unchanged int
	refused   bool // by the guard
	// unseen is why the comparison of an app is incomplete, and errors why its controller would apply none of it.
	unseen string
	errors []diag.Diagnostic
}

func compare(before, after rendered, waiting string, opts diff.Options) outcome {
	o := outcome{Overlay: status(before, after), warnings: after.warnings, refused: before.refused || after.refused}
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

// status tells what can be told without comparing objects.
func status(before, after rendered) diff.Overlay {
	switch {
	case after.forbidden:
		return diff.Overlay{Status: diff.OverlayNotBuilt, Reason: after.problem}
	case after.problem != "" && before.problem != "" && !before.forbidden:
		const also = " (it did not build at the base revision either)"
		return diff.Overlay{Status: diff.OverlayBroken, Reason: after.problem + also}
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
