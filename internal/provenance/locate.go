package provenance

import (
	"fmt"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Source is the line that set a field, or that left it out.
type Source struct {
	Pos diag.Position
	// LayerIndex is the place of its layer. A kustomization's own fields count as the last.
	LayerIndex int
	// Approximate says that the line is not known, and that Pos is the object's.
	// Shared says that it sets this field in many objects, as a kustomization's labels do.
	Approximate, Shared bool
}

func (o *Object) sourceIn(index int, at *yaml.Node) Source {
	return Source{Pos: o.Layers[index].Pos(at), LayerIndex: index}
}

// Locate finds the last line to set the field at path or, for one that is absent, the line that is to blame.
func (o *Object) Locate(path manifest.Path) Source {
	value, steps := path.Lookup(o.Fields())
	if steps < len(path) {
		return o.locateAbsent(path[:steps+1])
	}
	var overridden *Source
	for index, layer := range slices.Backward(o.Layers) {
		at, node := o.Find(layer, path)
		switch {
		case at == nil:
		case Agrees(node, value) || o.Kustomizations == nil:
			return o.sourceIn(index, at)
		case overridden == nil:
			overridden = new(o.sourceIn(index, at))
		}
	}
	if pos, ok := o.transformed(path, value); ok {
		return Source{Pos: pos, LayerIndex: len(o.Layers), Shared: true}
	}
	// A name still starts at its own line when it has gained a prefix or a hash.
	if overridden != nil && isName(path) {
		return *overridden
	}
	return o.locateObject()
}

// locateAbsent blames the layer that took a field away or, if none had it, the first to leave it out.
func (o *Object) locateAbsent(path manifest.Path) Source {
	had := -1
	for index, layer := range o.Layers {
		if at, node := o.Find(layer, path); at != nil && node != nil && node.Tag != "!!null" {
			had = index
		}
	}
	for index := had + 1; had >= 0 && index < len(o.Layers); index++ {
		if at := o.remover(o.Layers[index], path); at != nil {
			return o.sourceIn(index, at)
		}
	}
	for index := had + 1; index < len(o.Layers); index++ {
		if at, _ := o.Find(o.Layers[index], path[:len(path)-1]); at != nil {
			return o.sourceIn(index, at)
		}
	}
	return o.locateObject()
}

// remover returns the part of a patch that deletes or replaces the field at path, or something that holds it.
func (o *Object) remover(layer *Layer, path manifest.Path) *yaml.Node {
	switch layer.Kind {
	case JSONPatch:
		for _, operation := range layer.Node().Content {
			pointer := pointerOf(operation)
			if len(pointer) <= len(path) && overlaps(pointer, path) && !slices.Contains(pointer, "-") &&
				manifest.Scalar(operation, "op") != "test" {
				return operation
			}
		}
	case MergePatch:
		for n := range len(path) + 1 {
			at, node := o.follow(layer.Node(), layer.Node(), o.Fields(), path[:n], false)
			if node != nil && (node.Tag == "!!null" || hasDirective(node)) {
				return at
			}
		}
	}
	return nil
}

func (o *Object) locateObject() Source {
	pos := o.Pos
	if origin := o.Origin(); origin != nil {
		pos = origin.Pos(origin.Node())
	} else if len(o.Kustomizations) > 0 {
		pos = diag.Position{File: o.Kustomizations[0].Name}
	}
	return Source{Pos: pos, LayerIndex: -1, Approximate: true}
}

func isName(path manifest.Path) bool {
	return len(path) > 0 && slices.Contains([]string{"name", "secretName", "serviceName"}, path[len(path)-1].Key)
}

// Agrees reports whether a node could be the source of a built value. Only scalars are compared.
func Agrees(node *yaml.Node, value any) bool {
	if node == nil { // a generator has the value in another form
		return true
	}
	switch value := value.(type) {
	case string:
		return node.Value == value || node.Tag == "!!timestamp"
	case manifest.Fields, []any, nil:
		return true
	}
	var written any
	return node.Decode(&written) == nil && (fmt.Sprint(written) == fmt.Sprint(value) || node.Value == fmt.Sprint(value))
}
