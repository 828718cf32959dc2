package check

import (
	"fmt"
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
			o.report(at, "kustomize copied this directive into the output and did not act on it%s", o.directiveCure(at))
		}
	}
}

// directiveCure gives that of the list which the directive was meant for, if the patch has lost something from it.
func (o *checkedObject) directiveCure(at manifest.Path) string {
	for _, loss := range o.curableLosses() {
		if loss.List.Path.Covers(at) {
			return fmt.Sprintf(", as the patch replaced the list %s; %s", loss.List.Path, loss.Cure)
		}
	}
	return "; use a JSON patch, or a schema that gives the list a key (see kmt schema merge)"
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
