package check

import (
	"fmt"
	"slices"

	"kmt/internal/build"
	"kmt/internal/manifest"
	"kmt/internal/mask"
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
	s.reportFrom(s.locate(path), rule, path, fmt.Sprintf(format, args...))
}

// reportAt adds a finding at a known line.
func (s *subject) reportAt(pos manifest.Position, rule Rule, path manifest.Path, format string, args ...any) {
	s.reportFrom(source{pos: pos}, rule, path, fmt.Sprintf(format, args...))
}

func (s *subject) reportFrom(from source, rule Rule, path manifest.Path, message string) {
	if len(path) == 2 && slices.Contains(mask.StrayKeys(s.Object), path[1].Key) {
		path, message = path[:1], "a key is not valid, and may be a line of a value or a part of one; quote a value, and give a generator one of several lines under files"
	}
	s.part.add(Finding{Rule: rule, Pos: from.pos, Approximate: from.approximate, shared: from.shared, Object: s.ID(), Path: path, Message: message})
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
