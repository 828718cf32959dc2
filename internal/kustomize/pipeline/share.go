package pipeline

import (
	"bytes"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// shared returns a copy of the base at a loader if one is kept, and otherwise what accumulate makes.
func (d *directory) shared(l *loader, accumulate func() (*accumulation, error)) (*accumulation, error) {
	// Origins depend on the way to a base, and a new schema on which kinds were met before it.
	if d.origin != nil || d.schemas > 0 {
		return accumulate()
	}
	key := baseKey{dir: l.Root(), schema: d.Schema, loadAnywhere: d.LoadAnywhere, history: d.History}
	// Builds may copy a base side by side, but only one builds it. The others wait for that, and look again.
	tried := map[*base]bool{}
	made, isKnown := d.copyOf(key, l, tried)
	if made != nil {
		return made, nil
	}
	release := d.Cache.claim(key, d.build)
	defer release()
	made, _ = d.copyOf(key, l, tried)
	if made != nil {
		return made, nil
	}
	reads, before, charts := len(d.reads), d.history, d.charts
	made, err := accumulate()
	// A chart may make a random password, which two overlays must not have in common.
	if err != nil || d.schemas > 0 || d.charts > charts {
		d.Cache.giveUpOn(key)
		return made, err
	}
	if !isKnown && !d.Cache.eager {
		return made, nil
	}
	b := &base{
		loader: l.id, reads: slices.Clone(d.reads[reads:]), config: made.config, vars: maps.Clone(made.vars),
	}
	b.history.Removed = slices.Clone(d.history.Removed[len(before.Removed):])
	b.history.Matches = slices.Clone(d.history.Matches[len(before.Matches):])
	b.objects, b.size = cloneAll(made.all())
	for _, r := range b.reads {
		b.size += len(r.data)
	}
	d.Cache.keep(key, b)
	return made, nil
}

// copyOf returns a copy of a kept base that has not been tried and still holds, or nil.
func (d *directory) copyOf(key baseKey, l *loader, tried map[*base]bool) (_ *accumulation, isKnown bool) {
	variants, isKnown := d.Cache.variants(key)
	for _, b := range variants {
		if !tried[b] && d.readsAgain(b, l) {
			return d.restore(b), true
		}
		tried[b] = true
	}
	return nil, isKnown
}

// readsAgain repeats a base's reads, and reports whether each gave the same. If not, the build forgets them.
func (b *build) readsAgain(kept *base, l *loader) bool {
	restore, reads := b.files.Checkpoint(), len(b.reads)
	loaders := map[int]*loader{kept.loader: l}
	for _, r := range kept.reads {
		isSame := false
		if r.entered == 0 {
			data, err := loaders[r.loader].Load(r.target)
			isSame = r.failed == (err != nil) && bytes.Equal(data, r.data)
		} else if sub, err := loaders[r.loader].enter(r.target); err == nil {
			loaders[r.entered], isSame = sub, sub.Root() == r.root
		}
		if !isSame {
			restore()
			b.reads = b.reads[:reads]
			return false
		}
	}
	return true
}

func (b *build) restore(kept *base) *accumulation {
	b.history.Removed = append(b.history.Removed, kept.history.Removed...)
	b.history.Matches = append(b.history.Matches, kept.history.Matches...)
	made := &accumulation{set: b.newSet(), config: kept.config, vars: kept.vars}
	made.objects, _ = cloneAll(kept.objects)
	return made
}

// cloneAll copies objects, and returns about how much memory the copies take.
//
// A transformer may have put one node in several places of an object, such as its labels and its selector. A later
// one that sets one of them then sets them all, so the copy must share that node too.
func cloneAll(objects []*object) (clones []*object, size int) {
	var copies map[*yaml.Node]*yaml.Node
	var clone func(*yaml.Node) *yaml.Node
	clone = func(node *yaml.Node) *yaml.Node {
		if copied := copies[node]; copied != nil {
			return copied
		}
		copied := new(*node)
		copies[node], size = copied, size+nodeSize
		copied.Content = slices.Clone(node.Content)
		for i, child := range copied.Content {
			copied.Content[i] = clone(child)
		}
		return copied
	}
	for _, o := range objects {
		copies = map[*yaml.Node]*yaml.Node{}
		copied := &object{
			Resource: &resource.Resource{RNode: *yaml.NewRNode(clone(o.Document()))},
			ids:      o.ids, versions: slices.Clip(o.versions), lists: o.lists,
		}
		cloneVarNames(copied, o)
		clones = append(clones, copied)
	}
	return clones, size
}
