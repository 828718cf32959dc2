package check

import (
	"slices"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// leftoverDirectives finds instructions to a merge that have ended up in the object.
func leftoverDirectives(o *checkedObject) {
	for _, at := range o.directives() {
		if o.in.overlay == "" {
			o.report(at, "this is a patch, not a whole object; check the overlay that applies it")
		} else {
			o.report(at, "kustomize copied this directive into the output and did not act on it; "+
				"use a JSON patch, or add a schema for the kind (see kmt schema merge)")
		}
	}
}

func (o *checkedObject) directives() []manifest.Path {
	if o.Is(kinds.CRD) || !holdsDirective(o.Fields()) {
		return nil
	}
	var found []manifest.Path
	manifest.Walk(o.Fields(), nil, func(at manifest.Path, _ any) bool {
		if len(at) > 0 && isDirective(at[len(at)-1].Key) {
			found = append(found, at)
		}
		return true
	})
	return found
}

// holdsDirective spares nearly every object the cost of a walk with paths.
func holdsDirective(value any) bool {
	for key, child := range manifest.Get[manifest.Fields](value) {
		if isDirective(key) || holdsDirective(child) {
			return true
		}
	}
	return slices.ContainsFunc(manifest.Get[[]any](value), holdsDirective)
}

func isDirective(key string) bool {
	name, _, _ := strings.Cut(key, "/")
	return name == "$patch" || name == "$retainKeys" || name == "$setElementOrder" || name == "$deleteFromPrimitiveList"
}
