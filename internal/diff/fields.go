package diff

import (
	"maps"
	"reflect"
	"slices"

	"kmt/internal/manifest"
)

// changedFields returns the paths at which two values differ, as deep as the two have the same shape.
func changedFields(at manifest.Path, before, after any) []manifest.Path {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	var paths []manifest.Path
	switch before := before.(type) {
	case manifest.Fields:
		if after, ok := after.(manifest.Fields); ok {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				paths = append(paths, changedFields(at.Key(key), before[key], after[key])...)
			}
		}
	case []any:
		if after, ok := after.([]any); ok {
			paths = changedItems(at, before, after)
		}
	}
	if paths == nil {
		return []manifest.Path{at}
	}
	return paths
}

// changedItems matches items by name or else by place.
// It returns nil where only the list as a whole can be said to differ.
func changedItems(at manifest.Path, before, after []any) (paths []manifest.Path) {
	oldByName, newByName := byName(before), byName(after)
	if len(oldByName) < len(before) || len(newByName) < len(after) {
		for i := 0; len(before) == len(after) && i < len(after); i++ {
			paths = append(paths, changedFields(at.Item(i, after[i]), before[i], after[i])...)
		}
		return paths
	}
	for i, item := range after {
		paths = append(paths, changedFields(at.Item(i, item), oldByName[manifest.Get[string](item, "name")], item)...)
	}
	for i, item := range before {
		if newByName[manifest.Get[string](item, "name")] == nil {
			paths = append(paths, at.Item(i, item))
		}
	}
	return paths
}

// byName leaves out items that have no name.
func byName(items []any) map[string]any {
	named := map[string]any{}
	for _, item := range items {
		if name := manifest.Get[string](item, "name"); name != "" {
			named[name] = item
		}
	}
	return named
}
