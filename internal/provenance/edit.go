package provenance

import (
	"iter"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/manifest"
)

// An Edit is what one step, other than the first, did to one object.
type Edit struct {
	Object *Object
	Layer  int
}

// Differences yields each scalar that the step added or changed. For any other difference, such as a field that is
// gone or an item that has moved, it yields the mapping or the list.
func (e Edit) Differences() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		layers := e.Object.Layers()
		e.compare(nil, layers[e.Layer-1].Tree, layers[e.Layer].Tree, yield)
	}
}

// compare takes nil for a field that is new.
func (e Edit) compare(path manifest.Path, old, now *yaml.Node, yield func(Field) bool) bool {
	t, field := e.Object.texts, Field{path, e.Layer, e.Object, now}
	if old != nil && old.Kind != now.Kind {
		old = nil
	}
	switch {
	case old == now:
		return true
	case old == nil && len(now.Content) == 0:
		return yield(field)
	case now.Kind == yaml.ScalarNode:
		return old.Value == now.Value && old.ShortTag() == now.ShortTag() || !differs(old, now) || yield(field)
	}
	var places, kept []int
	if now.Kind == yaml.SequenceNode && old != nil {
		places = t.pair(now, old, e.Object.Layers()[e.Layer].Step.Kind)
	}
	common := 0
	for step, child := range t.children(now) {
		var earlier *yaml.Node
		if !step.InList {
			_, earlier = t.field(old, step.Key)
			if earlier != nil {
				common += 2
			}
		} else if places != nil && places[step.Index] != absent {
			earlier, kept, common = old.Content[places[step.Index]], append(kept, places[step.Index]), common+1
		}
		if !e.compare(append(slices.Clip(path), step), earlier, child, yield) {
			return false
		}
	}
	return old == nil || common == len(old.Content) && slices.IsSorted(kept) || yield(field)
}

// Text returns the value of a scalar, and whether the field is one.
func (f Field) Text() (text string, isScalar bool) {
	return f.node.Value, f.node.Kind == yaml.ScalarNode
}
