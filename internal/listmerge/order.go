package listmerge

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"kmt/internal/manifest"
)

// KeepOrder undoes the merge's moving of the patch's items to the front, in each list that keyAt gives a key for.
func (w Watch) KeepOrder(object *yaml.Node, keyAt func(fields []string) string) {
	w.each(object, func(p patched, now *yaml.Node, _ bool) {
		if key := keyAt(p.inPatch.Keys()); key != "" && canMerge(now) {
			places := map[string]int{}
			for i, name := range ordered(valuesOf(key, p.before), valuesOf(key, p.patch)) {
				places[name] = i
			}
			slices.SortStableFunc(now.Content, func(a, b *yaml.Node) int {
				return places[manifest.Scalar(a, key)] - places[manifest.Scalar(b, key)]
			})
		}
	})
}

func valuesOf(key string, items []*yaml.Node) (values []string) {
	for _, item := range items {
		if directive(item) != "delete" {
			values = append(values, manifest.Scalar(item, key))
		}
	}
	return values
}

// ordered merges two lists of names. The old names that the patch has take each other's places, in the patch's order.
// A new name follows the one before it in the patch, or else comes before the one after it, or else last.
func ordered(before, patch []string) (merged []string) {
	isOld, isPatched := sets.New(before...), sets.New(patch...)
	for _, name := range before {
		if !isPatched.Has(name) {
			merged = append(merged, name)
			continue
		}
		// The patch's next old name, with the new ones around it.
		n := slices.IndexFunc(patch, func(name string) bool { return isOld.Has(name) }) + 1
		for n < len(patch) && !isOld.Has(patch[n]) {
			n++
		}
		merged, patch = append(merged, patch[:n]...), patch[n:]
	}
	return append(merged, patch...)
}
