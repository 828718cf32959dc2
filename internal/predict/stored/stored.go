// Package stored imitates what the API server does to an object as it stores it, for when it cannot be asked.
package stored

import (
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// serverDefaults are values that the server fills in, inside lists and structs that an apply replaces whole.
// Other defaults survive a local merge by themselves.
var serverDefaults = map[string][]any{
	"apiVersion":        {"v1"},
	"defaultMode":       {int64(0o644)},
	"divisor":           {"0"},
	"expirationSeconds": {int64(3600)},
	"kind":              {"PersistentVolumeClaim"},
	"phase":             {"Pending"},
	"policyTypes":       {[]any{"Ingress"}},
	"protocol":          {"TCP"},
	"scheme":            {"HTTP"},
	"scope":             {"*"},
	"selectPolicy":      {"Max"},
	"status":            {manifest.Fields{"phase": "Pending"}},
	"type":              {"Opaque"},
	"volumeMode":        {"Filesystem"},
}

// usersKeys hold mappings whose keys users choose. There, "protocol: TCP" is no default.
var usersKeys = []string{"annotations", "binaryData", "data", "labels", "matchLabels", "nodeSelector", "options",
	"parameters", "selector", "volumeAttributes"}

// Normalize makes a locally merged built-in object look as the server would store it, so that neither a
// default nor a spelling (0.5 for 500m) shows as a change.
func Normalize(after, live *manifest.Object) *manifest.Object {
	typed, err := kinds.Types().New(after.GroupVersionKind())
	if after.Is(kinds.CRD) {
		typed, err = &apiextensionsv1.CustomResourceDefinition{}, nil
	}
	if err != nil {
		return after
	}
	// An object that does not fit its type stays as it is, for validation to find the fault.
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(after.Object, typed, true)
	hasUnknown := runtime.IsStrictDecodingError(err)
	if err != nil && !hasUnknown {
		return after
	}
	canonical, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return after
	}
	normalizeValue(canonical, after.Object, live.Object)
	if hasUnknown {
		restoreUnknown(canonical, after)
	}
	result := manifest.New(canonical)
	addDefaults(result)
	if result.Is(kinds.Service) {
		keepAllocations(manifest.Get[manifest.Fields](result.Object, "spec"),
			manifest.Get[manifest.Fields](live.Object, "spec"))
	}
	return result
}

// restoreUnknown puts back the fields that kmt's types lack. They are either a newer server's, or faults to report.
func restoreUnknown(canonical manifest.Fields, after *manifest.Object) {
	faults, _ := validate.Builtin(after, validate.LatestMinor)
	for _, f := range faults {
		if f.Code != validate.UnknownField {
			continue
		}
		last := len(f.Path) - 1
		parent, steps := f.Path[:last].Lookup(canonical)
		if fields, ok := parent.(manifest.Fields); ok && steps == last {
			fields[f.Path[last].Key], _ = f.Path.Lookup(after.Object)
		}
	}
}

func normalizeValue(canonical, merged, live any) {
	switch canonical := canonical.(type) {
	case []any:
		mergedItems, liveItems := manifest.Get[[]any](merged), manifest.Get[[]any](live)
		for i, item := range canonical[:min(len(canonical), len(mergedItems))] {
			normalizeValue(item, mergedItems[i], counterpart(liveItems, i, item))
		}
	case manifest.Fields:
		for key, value := range canonical {
			mergedValue, liveValue := manifest.Get[any](merged, key), manifest.Get[any](live, key)
			items, isList := value.([]any)
			switch _, liveHasKey := manifest.Get[manifest.Fields](live)[key]; {
			case liveHasKey && liveValue == nil && (value == nil || isList && len(items) == 0):
				canonical[key] = nil // storage does not tell an empty list from none
			case mergedValue == nil && liveValue == nil, key == "targetPort" && value == int64(0):
				delete(canonical, key) // the zero value of a Go field
			case !slices.Contains(usersKeys, key):
				normalizeValue(value, mergedValue, liveValue)
			}
		}
		for key, value := range manifest.Get[manifest.Fields](live) {
			isDefault := slices.ContainsFunc(serverDefaults[key], func(d any) bool { return reflect.DeepEqual(d, value) })
			if _, set := canonical[key]; !set && (isDefault || key == "clusterIP") {
				canonical[key] = value
			}
		}
	}
}

// counterpart returns the live list item that item stands for: the one of its name, or else in its place.
func counterpart(items []any, index int, item any) any {
	if name := manifest.Get[string](item, "name"); name != "" {
		if i := slices.IndexFunc(items, func(other any) bool { return manifest.Get[string](other, "name") == name }); i >= 0 {
			return items[i]
		}
	}
	if index < len(items) {
		return items[index]
	}
	return nil
}
