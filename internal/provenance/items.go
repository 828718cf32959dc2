package provenance

import (
	"cmp"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/manifest"
)

// A KeyedMerge is one list that kustomize merged item by item when it applied one patch. It does so to every list for
// which it has keys, even one that the patch does not name.
type KeyedMerge struct {
	Layer int
	Path  manifest.Path
	Keys  []string
	// Before and Patch went in, and After came out. Final is the list at the end of the build.
	Before, Patch []Item
	After, Final  []manifest.Fields
	// Pos is the line of the patch's list or, if it has none, of the patch.
	Pos diag.Position
}

// An Item is one that went into a merge.
type Item struct {
	Fields manifest.Fields
	Pos    func() diag.Position
}

// KeyedMerges returns the merges of local patches that named a list or changed its length, but for those lists that
// a directive removed or replaced, and those that are not in the finished object.
func (o *Object) KeyedMerges() []KeyedMerge {
	if o.keyedMerges != nil {
		return o.keyedMerges
	}
	w := mergeWalk{found: []KeyedMerge{}}
	for i, layer := range o.Layers() {
		if len(layer.MergeKeys) > 0 && !o.textOf(layer).isRemote {
			w.Edit, w.keys, w.text = Edit{o, i}, layer.MergeKeys, o.textOf(layer)
			w.mapping(nil, o.Layers()[i-1].Tree, w.text.Root, layer.Tree)
		}
	}
	o.keyedMerges = w.found
	return w.found
}

// A mergeWalk goes down an object before a merge, the patch and the result, side by side. The first two may be nil.
type mergeWalk struct {
	Edit
	keys  history.MergeKeys
	text  *Text
	found []KeyedMerge
}

func (w *mergeWalk) mapping(path manifest.Path, before, patch, after *yaml.Node) {
	if before == after && patch == nil || discards(patch) {
		return
	}
	t := w.Object.texts
	for step, child := range t.children(after) {
		_, old := t.field(before, step.Key)
		key, written := t.field(patch, step.Key)
		switch child.Kind {
		case yaml.MappingNode:
			w.mapping(path.Key(step.Key), old, written, child)
		case yaml.SequenceNode:
			w.list(path.Key(step.Key), cmp.Or(key, w.text.Root), old, written, child)
		}
	}
}

func discards(patch *yaml.Node) bool {
	return hasDirective(patch) && manifest.Scalar(patch, "$patch") != "merge"
}

func (w *mergeWalk) list(path manifest.Path, at, before, patch, after *yaml.Node) {
	keys := w.keys.Of(path)
	replacesList := func(item *yaml.Node) bool { return discards(item) && len(dealias(item).Content) == 2 }
	if len(keys) == 0 || slices.ContainsFunc(manifest.Items(patch), replacesList) {
		return
	}
	if patch != nil || len(manifest.Items(before)) != len(after.Content) {
		w.add(KeyedMerge{Layer: w.Layer, Path: path, Keys: keys, After: itemsOf(after), Pos: w.text.Pos(at)}, before, patch)
	}
	byKey := func(list *yaml.Node) map[string]*yaml.Node {
		items := map[string]*yaml.Node{}
		for _, item := range manifest.Items(list) {
			items[manifest.Scalar(item, keys[0])] = dealias(item)
		}
		return items
	}
	old, written := byKey(before), byKey(patch)
	for step, item := range w.Object.texts.children(after) {
		if key := manifest.Scalar(item, keys[0]); key != "" {
			w.mapping(append(slices.Clip(path), step), old[key], written[key], item)
		}
	}
}

func (w *mergeWalk) add(m KeyedMerge, before, patch *yaml.Node) {
	o := w.Object
	trail := o.trail(w.Layer, m.Path)
	final, earlier := trail[len(trail)-1].value, trail[w.Layer-1].path
	if final == nil {
		return
	}
	m.Final = itemsOf(final)
	layer := w.Layer - 1
	for i, fields := range itemsOf(before) {
		m.Before = append(m.Before, Item{fields, func() diag.Position {
			trail := o.trail(layer, earlier.Item(i, fields))
			if c, found := LastAdded(o.changes(trail[:layer+1])); found {
				return c.Pos()
			}
			return m.Pos
		}})
	}
	for i, fields := range itemsOf(patch) {
		pos := w.text.Pos(patch.Content[i])
		m.Patch = append(m.Patch, Item{fields, func() diag.Position { return pos }})
	}
	w.found = append(w.found, m)
}

// itemsOf has nil for an item that is no mapping.
func itemsOf(list *yaml.Node) (items []manifest.Fields) {
	for _, item := range manifest.Items(list) {
		items = append(items, manifest.Get[manifest.Fields](valueOf(item)))
	}
	return items
}
