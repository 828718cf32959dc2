package check

import (
	"fmt"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/build"
	"kmt/internal/manifest"
)

// A source is the line that set a field, or that left it out.
type source struct {
	pos manifest.Position
	// turn is the index of the layer. A kustomization's own fields count as the last.
	turn                int
	approximate, shared bool // as in a Finding
}

func (s *subject) sourceIn(turn int, at *yaml.Node) source {
	return source{pos: s.Layers[turn].Pos(at), turn: turn}
}

// locate finds the last line to set the field at path or, for one that is absent, the line that is to blame.
func (s *subject) locate(path manifest.Path) source {
	value, steps := s.valueAt(path)
	if steps < len(path) {
		return s.locateAbsent(path[:steps+1])
	}
	var overridden *source
	for turn, layer := range slices.Backward(s.Layers) {
		at, node := s.find(layer, path)
		switch {
		case at == nil:
		case agrees(node, value) || s.kustomizations == nil:
			return s.sourceIn(turn, at)
		case overridden == nil:
			overridden = new(s.sourceIn(turn, at))
		}
	}
	if pos, ok := s.transformed(path, value); ok {
		return source{pos: pos, turn: len(s.Layers), shared: true}
	}
	// A name still starts at its own line when it has gained a prefix or a hash.
	if overridden != nil && isName(path) {
		return *overridden
	}
	return s.locateObject()
}

// locateAbsent blames the layer that took a field away or, if none had it, the first to leave it out.
func (s *subject) locateAbsent(path manifest.Path) source {
	had := -1
	for turn, layer := range s.Layers {
		if at, node := s.find(layer, path); at != nil && node != nil && node.Tag != "!!null" {
			had = turn
		}
	}
	for turn := had + 1; had >= 0 && turn < len(s.Layers); turn++ {
		if at := s.remover(s.Layers[turn], path); at != nil {
			return s.sourceIn(turn, at)
		}
	}
	for turn := had + 1; turn < len(s.Layers); turn++ {
		if at, _ := s.find(s.Layers[turn], path[:len(path)-1]); at != nil {
			return s.sourceIn(turn, at)
		}
	}
	return s.locateObject()
}

// remover returns the part of a patch that deletes or replaces the field at path, or something that holds it.
func (s *subject) remover(layer *build.Layer, path manifest.Path) *yaml.Node {
	switch layer.Kind {
	case build.JSONPatch:
		for _, operation := range layer.Node().Content {
			pointer := pointerOf(operation)
			if len(pointer) <= len(path) && overlaps(pointer, path) && !slices.Contains(pointer, "-") && scalar(operation, "op") != "test" {
				return operation
			}
		}
	case build.MergePatch:
		for n := range len(path) + 1 {
			at, node := s.follow(layer.Node(), layer.Node(), s.Object.Object, path[:n], false)
			if node != nil && (node.Tag == "!!null" || hasDirective(node)) {
				return at
			}
		}
	}
	return nil
}

func (s *subject) locateObject() source {
	pos := s.Pos
	if origin := s.origin(); origin != nil {
		pos = origin.Pos(origin.Node())
	} else if len(s.kustomizations) > 0 {
		pos = manifest.Position{File: s.kustomizations[0].Path}
	}
	return source{pos: pos, turn: -1, approximate: true}
}

func isName(path manifest.Path) bool {
	return len(path) > 0 && slices.Contains([]string{"name", "secretName", "serviceName"}, path[len(path)-1].Key)
}

// agrees reports whether a node could be the source of a built value. Only scalars are compared.
func agrees(node *yaml.Node, value any) bool {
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
