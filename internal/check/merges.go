package check

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/build"
	"kmt/internal/manifest"
)

// A merge is a list in the built object on which a strategic-merge patch was the last to act.
type merge struct {
	path  manifest.Path
	built []any
	// versions are the list as each layer has it, in the order applied. The last is the patch's.
	versions []version
}

// A version is one layer's writing of a list.
type version struct {
	pos   manifest.Position
	layer *build.Layer
	items []*yaml.Node
}

func (m merge) patch() version     { return m.versions[len(m.versions)-1] }
func (m merge) earlier() []version { return m.versions[:len(m.versions)-1] }
func (m merge) name() string       { return m.path[len(m.path)-1].Key }

// merges returns the object's merged lists. A list's history starts again wherever
// a JSON patch or a directive touches it, since those say outright what they want.
func (s *subject) merges() []merge {
	if !slices.ContainsFunc(s.Layers, func(layer *build.Layer) bool { return layer.Kind == build.MergePatch }) {
		return nil
	}
	if s.merged != nil {
		return s.merged
	}
	s.merged = []merge{}
	manifest.Walk(s.Object.Object, nil, func(path manifest.Path, value any) bool {
		m := merge{path: path, built: manifest.Get[[]any](value)}
		if len(m.built) == 0 || manifest.Get[manifest.Fields](m.built[0]) == nil {
			return true
		}
		for _, layer := range s.Layers {
			if s.overrides(layer, path) {
				m.versions = nil
			} else if at, list := s.find(layer, path); len(itemsOf(list)) > 0 {
				m.versions = append(m.versions, version{pos: layer.Pos(at), layer: layer, items: itemsOf(list)})
			}
		}
		if len(m.versions) > 0 && m.patch().layer.Kind == build.MergePatch {
			s.merged = append(s.merged, m)
		}
		return true
	})
	return s.merged
}

// overrides reports whether a layer does more to the list at path than merge into it.
func (s *subject) overrides(layer *build.Layer, path manifest.Path) bool {
	switch layer.Kind {
	case build.JSONPatch:
		// An earlier patch may have moved the items, so an index says nothing.
		keys := slices.DeleteFunc(slices.Clone(path), func(step manifest.Step) bool { return step.InList })
		return slices.ContainsFunc(layer.Node().Content, func(operation *yaml.Node) bool {
			return overlaps(slices.DeleteFunc(pointerOf(operation), isIndex), keys)
		})
	case build.MergePatch:
		for n := range len(path) + 1 {
			_, node := s.follow(layer.Node(), layer.Node(), s.Object.Object, path[:n], false)
			if node != nil && (node.Tag == "!!null" || hasDirective(node) || slices.ContainsFunc(itemsOf(node), hasDirective)) {
				return true
			}
		}
	}
	return false
}

func isIndex(step string) bool { return step == "-" || step != "" && '0' <= step[0] && step[0] <= '9' }

func hasDirective(node *yaml.Node) bool { return scalar(node, "$patch") != "" }
