package check

import (
	"fmt"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/build"
	"kmt/internal/manifest"
)

// A subject is an object under check.
type subject struct {
	build.Traced
	part           *Part
	kustomizations []*build.Kustomization // none for a plain file
	merged         []merge                // kept by merges
}

// report adds a finding at the line that set the field at path.
func (s *subject) report(rule Rule, path manifest.Path, format string, args ...any) {
	f := s.locate(path)
	f.Rule, f.Object, f.Path, f.Message = rule, s.ID(), path, fmt.Sprintf(format, args...)
	s.part.add(f)
}

// reportAt adds a finding at a known line.
func (s *subject) reportAt(pos manifest.Position, rule Rule, path manifest.Path, format string, args ...any) {
	s.part.add(Finding{Rule: rule, Pos: pos, Object: s.ID(), Path: path, Message: fmt.Sprintf(format, args...)})
}

// origin returns the layer that defines the object, or nil.
func (s *subject) origin() *build.Layer {
	if len(s.Layers) > 0 && s.Layers[0].Kind <= build.Generator {
		return s.Layers[0]
	}
	return nil
}

// valueAt returns the built value at path, and how many of its steps exist.
func (s *subject) valueAt(path manifest.Path) (value any, steps int) {
	value = s.Object.Object
	for _, step := range path {
		next, ok := descend(value, step)
		if !ok {
			break
		}
		value, steps = next, steps+1
	}
	return value, steps
}

func descend(value any, step manifest.Step) (any, bool) {
	if list, ok := value.([]any); ok && step.InList && step.Index < len(list) {
		return list[step.Index], true
	}
	child, ok := manifest.Get[manifest.Fields](value)[step.Key]
	return child, ok && !step.InList
}

// locate returns a finding that holds only its place.
func (s *subject) locate(path manifest.Path) Finding {
	value, steps := s.valueAt(path)
	// What is there is the doing of the last layer to set it. What is missing is the fault of the first to leave it out.
	layers := slices.Clone(s.Layers)
	if steps == len(path) {
		slices.Reverse(layers)
	}
	path = path[:steps]
	var overridden *Finding
	for _, layer := range layers {
		at, node := s.find(layer, path)
		switch {
		case at == nil:
		case agrees(node, value) || s.kustomizations == nil:
			return Finding{Pos: layer.Pos(at)}
		case overridden == nil:
			overridden = &Finding{Pos: layer.Pos(at)}
		}
	}
	if pos, ok := s.transformed(path, value); ok {
		return Finding{Pos: pos, shared: true}
	}
	// A name still starts at its own line when it has gained a prefix or a hash.
	if overridden != nil && isName(path) {
		return *overridden
	}
	switch origin := s.origin(); {
	case origin != nil:
		return Finding{Pos: origin.Pos(origin.Node()), Approximate: true}
	case len(s.kustomizations) > 0:
		return Finding{Pos: manifest.Position{File: s.kustomizations[0].Path}, Approximate: true}
	}
	return Finding{Pos: s.Pos, Approximate: true}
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
