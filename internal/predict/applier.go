package predict

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/manifest"
)

// An applier is one way of applying. Each has a file of its own.
type applier interface {
	// start is called once its items are known.
	start(ctx context.Context) error
	// mark adds to an item's manifest what the applier knows its objects by.
	mark(ctx context.Context, it *item)
	// prepare does what else it does to a manifest, and makes the item's plan.
	prepare(ctx context.Context, it *item)
	// inventory returns its own record of what it has applied, if that can be read.
	inventory(ctx context.Context) (ids []manifest.ID, found bool)
	// marks returns a label selector that all its objects match. It is false if it has no marks.
	marks(ctx context.Context) (selector string, has bool)
	// owns reports whether a live object has its marks.
	owns(ctx context.Context, live *manifest.Object) bool
}

// A plan is what an applier does with an object, beyond what its Method says.
type plan struct {
	// takesOver chooses the managers whose fields a server-side apply makes its own. nil is none.
	takesOver func(ownerEntry) bool
	// removes are metadata that it cleans away.
	removes []manifest.Path
	// release is set if a client-side apply has no annotation to go by. It may have no earlier manifest either.
	release *struct{ previous *manifest.Object }
	// isLax lets unknown fields pass.
	isLax bool
	// ifRefused is why it deletes and creates an object whose update is invalid. ifChanged does so for any change,
	// and always even with none.
	ifRefused, ifChanged, always string
	// ignores returns the fields of a version of the object that its app does not compare. stillSets says why the apply
	// changes those all the same, or is "".
	ignores   func(*manifest.Object) []manifest.Path
	stillSets string
}

// prepare has each applier do its work on the manifests. It fails if the selector leaves none.
func (p *predictor) prepare(ctx context.Context) error {
	for _, o := range p.inCharge {
		if err := o.start(ctx); err != nil {
			return err
		}
	}
	each(ctx, p, p.pending(), func(it *item) { it.owner.mark(ctx, it) })
	p.items = slices.DeleteFunc(p.items, func(it *item) bool { return !p.opts.Selects(it.Desired) })
	for _, o := range p.inCharge {
		o.items = slices.DeleteFunc(o.items, func(it *item) bool { return !p.opts.Selects(it.Desired) })
	}
	p.inCharge = slices.DeleteFunc(p.inCharge, func(o *owner) bool { return len(o.items) == 0 && o.input == nil })
	if len(p.items) == 0 && p.opts.Selector != nil {
		return p.opts.NoMatch()
	}
	p.keepEncryptedGenerations()
	each(ctx, p, p.pending(), func(it *item) {
		it.keepGenerated()
		it.written = it.Desired
		if it.Method.Tool == it.owner.tool {
			it.owner.prepare(ctx, it)
		} else { // the flags ask for kubectl
			(&kubectl{}).prepare(ctx, it)
		}
		p.noteMove(ctx, it)
		if it.Desired.GetName() == "" && !it.Transient && it.NotApplied == "" && !it.Method.Replace {
			it.Err = errOnlyGenerateName
		}
	})
	p.items = slices.DeleteFunc(p.items, func(it *item) bool {
		if it.hasUnknownName {
			p.unnamed = append(p.unnamed, it.ID)
		}
		if it.leaves != "" {
			gone := &item{input: it.input, owner: it.owner, Outcome: diff.Outcome{ID: it.ID, Live: it.Live}}
			it.owner.decideFate(gone, it.owner.rules.Pruning.Stale)
			gone.Risk, p.gone = it.leaves, append(p.gone, gone)
		}
		return it.hasUnknownName || it.leaves != ""
	})
	return nil
}

// withMetadata returns an object with some labels or annotations set, and with those removed whose value is "".
func withMetadata(o *manifest.Object, field string, pairs map[string]string) *manifest.Object {
	metadata := manifest.Get[manifest.Fields](o.Object, "metadata")
	own, isMapping := metadata[field].(manifest.Fields)
	if !isMapping && metadata[field] != nil { // the server refuses that
		return o
	}
	merged, isSame := manifest.Fields{}, true
	maps.Copy(merged, own)
	for key, value := range pairs {
		isSame = isSame && manifest.Get[string](own, key) == value
		merged[key] = value
		if value == "" {
			delete(merged, key)
		}
	}
	if isSame {
		return o
	}
	return withField(o, field, merged)
}

// withField returns an object with one field of its metadata set or, given nil, removed. All else is shared.
func withField(o *manifest.Object, key string, value any) *manifest.Object {
	fields, metadata := maps.Clone(o.Object), manifest.Fields{}
	maps.Copy(metadata, manifest.Get[manifest.Fields](o.Object, "metadata"))
	metadata[key] = value
	if value == nil {
		delete(metadata, key)
	}
	fields["metadata"] = metadata
	return o.WithFields(fields)
}

// setMetadata is withMetadata for both forms of the manifest.
func (it *item) setMetadata(field string, pairs map[string]string) {
	it.Desired, it.template = withMetadata(it.Desired, field, pairs), withMetadata(it.template, field, pairs)
}

// noteWaiting says which changes their controller does not apply yet.
func (p *predictor) noteWaiting() {
	for _, o := range p.inCharge {
		if a, has := o.applier.(interface{ finish() }); has {
			a.finish()
		}
	}
	for _, it := range slices.Concat(p.items, p.gone) {
		if o := it.owner; o != nil && it.Kept == "" &&
			(o.rules.Suspended || o.live != nil && manifest.Get[bool](o.live.Object, "spec", "suspend")) {
			it.Waiting = cmp.Or(it.Waiting, "the app is suspended")
		}
	}
}

// NamesMark reports whether a selector, which may be nil, tests a label that an applier may add.
func NamesMark(selector labels.Selector) bool {
	if selector == nil {
		return false
	}
	requirements, _ := selector.Requirements()
	marks := append(argoSettings{}.labelKeys(), flux.OwnerName, flux.OwnerNamespace, flux.ReleaseOwnerName,
		flux.ReleaseOwnerNamespace, managedBy, applySetMember)
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return slices.Contains(marks, r.Key()) })
}
