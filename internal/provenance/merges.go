package provenance

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Merge is a list in the built object on which a strategic-merge patch was the last to act.
type Merge struct {
	Path  manifest.Path
	Built []any
	// Versions are the list as each layer has it, in the order applied. The last is the patch's.
	Versions []Version
}

// A Version is a list as one layer has it.
type Version struct {
	Pos   diag.Position
	Layer *Layer
	Items []*yaml.Node
}

// Patch returns the patch's version of the list.
func (m Merge) Patch() Version { return m.Versions[len(m.Versions)-1] }

// Name returns the list's key.
func (m Merge) Name() string { return m.Path[len(m.Path)-1].Key }

// Merges returns the object's merged lists. A list's history starts again wherever
// a JSON patch or a directive touches it, since those say outright what they want.
func (o *Object) Merges() []Merge {
	if !slices.ContainsFunc(o.Layers, func(layer *Layer) bool { return layer.Kind == MergePatch }) {
		return nil
	}
	if o.merges != nil {
		return o.merges
	}
	o.merges = []Merge{}
	manifest.Walk(o.Fields(), nil, func(path manifest.Path, value any) bool {
		m := Merge{Path: path, Built: manifest.Get[[]any](value)}
		if len(m.Built) == 0 || manifest.Get[manifest.Fields](m.Built[0]) == nil {
			return true
		}
		for _, layer := range o.Layers {
			if o.overrides(layer, path) {
				m.Versions = nil
			} else if at, list := o.Find(layer, path); len(manifest.Items(list)) > 0 {
				m.Versions = append(m.Versions, Version{Pos: layer.Pos(at), Layer: layer, Items: manifest.Items(list)})
			}
		}
		if len(m.Versions) > 0 && m.Patch().Layer.Kind == MergePatch {
			o.merges = append(o.merges, m)
		}
		return true
	})
	return o.merges
}

// overrides reports whether a layer does more to the list at path than merge into it.
func (o *Object) overrides(layer *Layer, path manifest.Path) bool {
	switch layer.Kind {
	case JSONPatch:
		// An earlier patch may have moved the items, so an index says nothing.
		keys := slices.DeleteFunc(slices.Clone(path), func(step manifest.Step) bool { return step.InList })
		return slices.ContainsFunc(layer.Node().Content, func(operation *yaml.Node) bool {
			return overlaps(slices.DeleteFunc(pointerOf(operation), isIndex), keys)
		})
	case MergePatch:
		for n := range len(path) + 1 {
			_, node := o.follow(layer.Node(), layer.Node(), o.Fields(), path[:n], false)
			if node != nil && (node.Tag == "!!null" || hasDirective(node) ||
				slices.ContainsFunc(manifest.Items(node), hasDirective)) {
				return true
			}
		}
	}
	return false
}

func isIndex(step string) bool { return step == "-" || step != "" && '0' <= step[0] && step[0] <= '9' }

func hasDirective(node *yaml.Node) bool { return manifest.Scalar(node, "$patch") != "" }
