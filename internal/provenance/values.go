package provenance

import (
	"slices"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// Values returns the text of a scalar of the finished object as each layer left it, or "" where it was absent.
// Unlike History, it reads no file.
func (o *Object) Values(path manifest.Path) []string {
	values := make([]string, len(o.Layers()))
	for i, s := range o.trail(len(values)-1, path) {
		if s.value != nil {
			values[i] = s.value.Value
		}
	}
	return values
}

// HasStep reports whether a step of some kind changed the object.
func (o *Object) HasStep(kind history.Kind) bool {
	return slices.ContainsFunc(o.Layers(), func(layer *Layer) bool { return layer.Step.Kind == kind })
}
