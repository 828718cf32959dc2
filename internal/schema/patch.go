package schema

import (
	"cmp"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kmt/internal/manifest"
)

// A Patch is a strategic-merge patch.
type Patch struct {
	*manifest.Object
	Target *types.Selector // if set, the patch's own kind and name count for nothing
}

// ParsePatches returns the strategic-merge patches in a text. What does not parse is for kustomize to report.
func ParsePatches(file string, data []byte, target *types.Selector) []Patch {
	values, _ := decode(file, data)
	var patches []Patch
	for _, value := range values {
		if fields, ok := value.Data.(manifest.Fields); ok {
			patch := Patch{Object: manifest.New(fields), Target: target}
			patch.Pos = value.Pos
			patches = append(patches, patch)
		}
	}
	return patches
}

// Selector returns the patch's target or, if it has none, one for its own kind.
func (p Patch) Selector() *types.Selector {
	return cmp.Or(p.Target, &types.Selector{ResId: resid.ResId{Gvk: resourceID(p.GroupVersionKind())}})
}

// mayReach reports whether p could apply to an object of the given kind.
func (p Patch) mayReach(gvk GVK) bool {
	if p.Target == nil {
		return p.GroupVersionKind() == gvk
	}
	selector, err := types.NewSelectorRegex(p.Target)
	return err == nil && selector.MatchGvk(resourceID(gvk))
}

func isMapping(value any) bool { return manifest.Get[manifest.Fields](value) != nil }

func asksToReplace(value any) bool { return manifest.Get[string](value, "$patch") == "replace" }

// eachMergedList visits the lists in value that definition merges.
func eachMergedList(definition *schemaNode, value any, at string, visit func(at string, keys []string, items []any)) {
	if definition == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		if definition.isList() {
			visit(at, definition.stated().Keys, value)
			for _, item := range value {
				eachMergedList(definition.Items, item, at, visit)
			}
		}
	case manifest.Fields:
		for key, child := range value {
			if definition.has(key) {
				eachMergedList(definition.Properties[key], child, join(at, manifest.Pattern(key)), visit)
			} else {
				eachMergedList(definition.Values, child, join(at, anyKey), visit)
			}
		}
	}
}

// sharesKey reports whether two items agree in all of keys, of which kustomize would keep one.
func sharesKey(items []any, keys []string) bool {
	seen := map[string]bool{}
	return len(keys) > 0 && slices.ContainsFunc(items, func(item any) bool {
		var values []any
		for _, key := range keys {
			values = append(values, manifest.Get[any](item, key))
		}
		id := fmt.Sprintf("%q", values)
		defer func() { seen[id] = true }()
		return seen[id]
	})
}

// hasKeyless reports whether kustomize, merging by keys, could not tell some item from the others.
func hasKeyless(items []any, keys []string) bool {
	return slices.ContainsFunc(items, func(item any) bool {
		switch {
		case asksToReplace(item) && len(manifest.Get[manifest.Fields](item)) == 1:
			return false
		case len(keys) == 0:
			return isMapping(item)
		}
		key := manifest.Get[any](item, keys[0])
		return key == nil || key == ""
	})
}
