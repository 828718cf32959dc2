package check

import (
	"fmt"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/build"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A subject is an object under check.
type subject struct {
	build.Traced
	part           *Part
	kustomizations []*build.Kustomization            // none for a plain file
	merged         []merge                           // kept by merges
	maskPath       func(manifest.Path) manifest.Path // kept by add
	// These index large nodes of the layers.
	keys    memo.Map[*yaml.Node, map[string][]*yaml.Node]
	sources memo.Map[*yaml.Node, map[string]*yaml.Node]
}

// report adds a finding at the line that set the field at path.
func (s *subject) report(rule Rule, path manifest.Path, format string, args ...any) {
	s.reportFrom(s.locate(path), rule, path, fmt.Sprintf(format, args...))
}

// reportAt adds a finding at a known line.
func (s *subject) reportAt(pos manifest.Position, rule Rule, path manifest.Path, format string, args ...any) {
	s.reportFrom(source{pos: pos}, rule, path, fmt.Sprintf(format, args...))
}

func (s *subject) reportFrom(from source, rule Rule, path manifest.Path, message string) {
	s.add(Finding{Rule: rule, Pos: from.pos, Approximate: from.approximate, shared: from.shared, Path: path, Message: message})
}

// add adds a finding about the object, with only as much of a Secret's name and keys as a diff would show.
func (s *subject) add(f Finding) {
	if s.maskPath == nil {
		s.maskPath = mask.Paths(s.Object)
	}
	if shown := s.maskPath(f.Path); len(shown) < len(f.Path) {
		f.Path, f.Message = shown, f.Message+" (the key is hidden, as it may be a line of a value or a part of one; "+
			"quote a value, and give a generator one of several lines under files)"
	}
	f.Object, _ = mask.Identity(s.Object)
	s.part.add(f)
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
