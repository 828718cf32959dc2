package stored

import (
	"maps"
	"reflect"

	"kmt/internal/manifest"
)

// Pair returns two manifests of an object as the server would store them, so that neither a default nor a spelling
// makes them differ. If one does not fit its type, as with a ${VAR} for a number, both stay as they are.
func Pair(before, after *manifest.Object) (_, _ *manifest.Object) {
	old, now := Normalize(before, before), Normalize(after, after)
	if old == before || now == after {
		return before, after
	}
	return Normalize(old, now), Normalize(now, old) // some defaults are known only from the other side
}

// Same compares two values of such a pair.
func Same(a, b any) bool { return reflect.DeepEqual(withoutEmpties(a), withoutEmpties(b)) }

// withoutEmpties returns a value with no null, and no empty mapping or list. The server takes those for absent.
func withoutEmpties(value any) any {
	switch value := value.(type) {
	case manifest.Fields:
		kept := manifest.Fields{}
		for key, child := range value {
			kept[key] = withoutEmpties(child)
		}
		maps.DeleteFunc(kept, func(_ string, child any) bool { return child == nil })
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		var kept []any
		for _, item := range value {
			kept = append(kept, withoutEmpties(item))
		}
		if kept == nil {
			return nil
		}
		return kept
	}
	return value
}
