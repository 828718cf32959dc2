package provenance

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/manifest"
)

// A Merge is a list in the built object on which a local strategic-merge patch was the last to act.
type Merge struct {
	Path  manifest.Path
	Built []any
	// Versions are the list as each text has it, in the order applied. The last is the patch's.
	Versions []Version
}

// A Version is a list as one text has it.
type Version struct {
	Pos   diag.Position
	Text  *Text
	Items []*yaml.Node
}

// Patch returns the patch's version of the list.
func (m Merge) Patch() Version { return m.Versions[len(m.Versions)-1] }

// Name returns the list's key.
func (m Merge) Name() string { return m.Path[len(m.Path)-1].Key }

// Merges returns the object's merged lists. A list's history starts again wherever
// a JSON patch or a directive touches it, since those say outright what they want.
func (o *Object) Merges() []Merge {
	isMerge := func(layer *Layer) bool { return layer.Step.Kind == history.MergePatch }
	if o.merges != nil || !slices.ContainsFunc(o.Layers(), isMerge) {
		return o.merges
	}
	o.merges = []Merge{}
	patched := map[string]bool{} // spares a large object the trail of every list
	for _, text := range o.Texts(history.MergePatch) {
		addKeys(patched, text.Root)
	}
	manifest.Walk(o.Fields(), nil, func(path manifest.Path, value any) bool {
		if last := len(path) - 1; last >= 0 && !path[last].InList && !patched[path[last].Key] {
			return false
		}
		if built := manifest.Get[[]any](value); len(built) > 0 && manifest.Get[manifest.Fields](built[0]) != nil {
			if versions := o.mergedVersions(path); versions != nil {
				o.merges = append(o.merges, Merge{path, built, versions})
			}
		}
		return true
	})
	return o.merges
}

func addKeys(keys map[string]bool, node *yaml.Node) {
	for _, child := range dealias(node).Content {
		keys[child.Value] = true
		addKeys(keys, child)
	}
}

// mergedVersions returns nil unless the last is that of a local merge patch.
func (o *Object) mergedVersions(path manifest.Path) (versions []Version) {
	var last history.Kind
	for i, s := range o.trail(len(o.Layers())-1, path) {
		layer := o.Layers()[i]
		switch kind := layer.Step.Kind; {
		case o.overrides(layer, s.path):
			versions = nil
		case kind == history.Resource || kind == history.Chart || kind == history.MergePatch:
			text := o.textOf(layer)
			if list := o.texts.carry(s.path, layer.Tree, text.Root, kind); len(manifest.Items(list.value)) > 0 {
				versions, last = append(versions, Version{text.Pos(list.at), text, list.value.Content}), kind
			}
		}
	}
	if versions == nil || last != history.MergePatch || versions[len(versions)-1].Text.isRemote {
		return nil
	}
	return versions
}

// overrides reports whether a layer does more to the list at path than merge into it.
func (o *Object) overrides(layer *Layer, path manifest.Path) bool {
	switch layer.Step.Kind {
	case history.JSONPatch:
		return slices.ContainsFunc(operationsOf(o.textOf(layer)), func(op operation) bool { return op.touches(path) })
	case history.MergePatch:
		for n := range len(path) + 1 {
			node := o.texts.carry(path[:n], layer.Tree, o.textOf(layer).Root, history.MergePatch).value
			if node != nil && (node.Tag == "!!null" || hasDirective(node) ||
				slices.ContainsFunc(manifest.Items(node), hasDirective)) {
				return true
			}
		}
	}
	return false
}

func hasDirective(node *yaml.Node) bool { return manifest.Scalar(node, "$patch") != "" }
