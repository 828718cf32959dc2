package predict

import (
	"context"
	"reflect"
	"slices"

	"kmt/internal/app"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// settleShared is for an object that several apps render. It is compared for the one whose marks the live object has,
// and for each that has other content.
func (p *predictor) settleShared() {
	for _, it := range p.pending() {
		all := append([]*item{it}, it.rivals...)
		first := all[max(slices.IndexFunc(all, func(other *item) bool { return other.hasMarksOf(it.Live) }), 0)]
		p.items[it.place], p.byID[it.ID] = first, first
		first.Live, first.place = it.Live, it.place
		for _, other := range all {
			switch {
			case other == first || it.Desired.Is(kinds.CRD): // any number of charts may have the same one
			case reflect.DeepEqual(other.withoutMarks(), first.withoutMarks()):
				first.Note(diff.Warning, nil, "%s renders it too", other.input.Shown.FullName())
			default:
				other.Live, other.place, other.isShared = it.Live, len(p.items), true
				other.Note(diff.Warning, nil, "%s renders it too, with other content", first.input.Shown.FullName())
				p.items = append(p.items, other)
			}
		}
	}
}

// withoutMarks returns the manifest of an app's item, less what says which app that is.
func (it *item) withoutMarks() manifest.Fields {
	o, marks := it.Desired, it.input.App.Pruning
	for field, keys := range map[string][]string{"labels": marks.OwnerLabels, "annotations": marks.OwnerAnnotations} {
		for _, key := range keys {
			o = withMetadata(o, field, map[string]string{key: ""})
		}
	}
	return o.Object
}

func (it *item) hasMarksOf(live *manifest.Object) bool {
	if live == nil || it.input.App == nil {
		return false
	}
	marks := it.input.App.Pruning
	hasOtherLabel := func(key string) bool { return it.Desired.Label(key) != live.Label(key) }
	hasOtherAnnotation := func(key string) bool { return it.Desired.Annotation(key) != live.Annotation(key) }
	return !slices.ContainsFunc(marks.OwnerLabels, hasOtherLabel) &&
		!slices.ContainsFunc(marks.OwnerAnnotations, hasOtherAnnotation)
}

// noteMove is for an object that an app takes from another, which may delete it first.
func (p *predictor) noteMove(ctx context.Context, it *item) {
	if it.owner.input == nil || it.Live == nil || it.isShared || it.NotApplied != "" || it.owner.owns(ctx, it.Live) {
		return
	}
	key := p.keyOfLive(ctx, it.claim.method.Tool, it.Live)
	if key.kind == "" || key.name == "" || key.kind == it.owner.kind && key.name == it.owner.name &&
		(key.namespace == "" || key.namespace == it.owner.namespace) {
		return
	}
	if a, isArgo := it.owner.applier.(*application); isArgo && key.namespace == "" && a.tracking().name == a.name {
		key.namespace = a.namespace // both are in Argo CD's own
	}
	old := p.ownerOf(ctx, key, nil)
	it.From = old.String()
	if prunes := old.rules.Pruning.Stale; !old.isGone && prunes != nil {
		if d := prunes(it.Live); d.Kept+d.Waiting == "" {
			it.Risk = app.RiskOfMove(it.From)
		}
	}
}

// endangerMoved is for an app that is deleted, and that may take with it the objects which move to another.
func (o *owner) endangerMoved(ctx context.Context) {
	for _, it := range o.p.items {
		if it.Live != nil && it.owner != o && o.owns(ctx, it.Live) && o.rules.Pruning.Cascade(it.Live).Kept == "" {
			it.From = o.String() // a release keeps its marks if only its HelmRelease is renamed
			it.Risk = app.RiskOfMove(it.From)
		}
	}
}
