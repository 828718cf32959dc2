package provenance

import (
	"iter"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// A Field is one field of an object, as one of its layers has it.
type Field struct {
	Path  manifest.Path
	Layer int

	object *Object
	node   *yaml.Node
}

// FieldsOf yields every field, mappings and lists too, of the object as a layer left it.
func (o *Object) FieldsOf(layer int) iter.Seq[Field] {
	return o.FieldAt(layer, nil).below
}

// Root returns the field that is the whole object, in its last layer.
func (o *Object) Root() Field {
	return o.FieldAt(len(o.Layers())-1, nil)
}

// FieldAt returns the field at a path of the object as a layer left it.
func (o *Object) FieldAt(layer int, path manifest.Path) Field {
	return Field{path, layer, o, o.texts.in(o.Layers()[layer].Tree, path)}
}

// below yields the fields inside f, each before those that it holds.
func (f Field) below(yield func(Field) bool) {
	var visit func(manifest.Path, *yaml.Node) bool
	visit = func(path manifest.Path, node *yaml.Node) bool {
		for step, child := range f.object.texts.children(node) {
			at := append(slices.Clip(path), step)
			if !yield(Field{at, f.Layer, f.object, child}) || !visit(at, child) {
				return false
			}
		}
		return true
	}
	visit(f.Path, f.node)
}

// children yields the items of a list, or the entries of a mapping in the order of their keys.
func (t *texts) children(node *yaml.Node) iter.Seq2[manifest.Step, *yaml.Node] {
	return func(yield func(manifest.Step, *yaml.Node) bool) {
		for i, item := range manifest.Items(node) {
			if !yield(manifest.Step{InList: true, Index: i, Name: manifest.Scalar(item, "name")}, dealias(item)) {
				return
			}
		}
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keysOf(node)))) {
			if _, value := t.field(node, key); value != nil && !yield(manifest.Step{Key: key}, value) {
				return
			}
		}
	}
}

func keysOf(mapping *yaml.Node) (keys []string) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if key, value := mapping.Content[i], dealias(mapping.Content[i+1]); key.Tag != "!!merge" {
			keys = append(keys, key.Value)
		} else {
			for _, merged := range append([]*yaml.Node{value}, manifest.Items(value)...) {
				keys = append(keys, keysOf(dealias(merged))...)
			}
		}
	}
	return keys
}

// History returns all the changes to the field, in later layers too.
func (f Field) History() []Change { return f.object.changes(f.object.trail(f.Layer, f.Path)) }

// Leaves returns the scalars and the empty mappings and lists that are, or ever were, at or below f.
// Each is as the last layer to have it has it. Those of the finished object come first.
func (f Field) Leaves() (leaves []Field) {
	o := f.object
	layers, trail := o.Layers(), o.trail(f.Layer, f.Path)
	for i, s := range slices.Backward(trail) {
		isLast := i == len(layers)-1
		if s.value == nil || !isLast && (s.value == trail[i+1].value || !mayRemove(layers[i+1].Step.Kind)) {
			continue
		}
		top := Field{s.path, i, o, s.value}
		for _, leaf := range append([]Field{top}, slices.Collect(top.below)...) {
			if len(leaf.node.Content) == 0 && len(leaf.Path) > 0 && (isLast || leaf.isGoneAfter()) {
				leaves = append(leaves, leaf)
			}
		}
	}
	return leaves
}

func mayRemove(kind history.Kind) bool {
	return kind.IsPatch() || kind == history.Generator || kind == history.Replacement || kind == history.LocalConfig ||
		kind == history.Substitution
}

// isGoneAfter reports whether no later layer has the field. If one does, it is a leaf of that layer.
func (f Field) isGoneAfter() bool {
	layers, path := f.object.Layers(), f.Path
	for i := f.Layer + 1; i < len(layers); i++ {
		s := f.object.texts.carry(path, layers[i-1].Tree, layers[i].Tree, layers[i].Step.Kind)
		if s.value != nil {
			return false
		}
		path = s.path
	}
	return true
}
