package mask

import (
	"maps"
	"reflect"
	"slices"

	"kmt/internal/manifest"
)

// Hidden stands for what is not shown.
const Hidden = "***"

// Pair returns two versions of an object, with their tokens hidden. If either is a Secret, they have only what is known
// to be safe. They still differ wherever the originals do. Either may be nil.
func Pair(before, after *manifest.Object) (_, _ *manifest.Object) {
	if IsSecret(before) || IsSecret(after) {
		before, after = hideObject(before, after, "before"), hideObject(after, before, "after")
	}
	return pairTokens(hideEmbedded(before), hideEmbedded(after))
}

func hideObject(o, other *manifest.Object, side string) *manifest.Object {
	if o == nil {
		return nil
	}
	h := hider{side: side, custom: isCustom(o)}
	var counterpart manifest.Fields
	if other != nil {
		counterpart, h.custom = other.Object, h.custom && isCustom(other)
	}
	shown := manifest.New(h.mapping(nil, o.Clone().Object, counterpart))
	shown.Pos = o.Pos
	h.keepManagers(shown, o)
	return shown
}

// A hider hides one side of a pair.
type hider struct {
	side    string
	custom  bool
	hidKeys bool
}

func (h *hider) placeholder(value, other any) string {
	if other == nil || reflect.DeepEqual(value, other) {
		return Hidden
	}
	return Hidden + " (" + h.side + ")"
}

func (h *hider) value(at []string, value, other any) any {
	fields, isMapping := value.(manifest.Fields)
	hasKeys := len(at) == 1 || len(at) == 2 && at[0] == "metadata" && (at[1] == "labels" || at[1] == "annotations")
	switch {
	case isSafeValue(at, value), h.custom && (at[0] == "spec" || at[0] == "status"):
		return value
	case isMapping && hasKeys:
		return h.mapping(at, fields, manifest.Get[manifest.Fields](other))
	}
	return h.placeholder(value, other)
}

// mapping gathers under one hidden key the entries whose own keys are not safe on either side.
func (h *hider) mapping(at []string, fields, other manifest.Fields) manifest.Fields {
	ours, theirs := safeKeys(at, fields), safeKeys(at, other)
	unsafe := func(fields manifest.Fields) any {
		fields = maps.Clone(fields)
		maps.DeleteFunc(fields, func(key string, _ any) bool { return ours[key] || theirs[key] })
		if len(fields) == 0 {
			return nil
		}
		return fields
	}
	shown := manifest.Fields{}
	for key, value := range fields {
		if ours[key] || theirs[key] {
			shown[key] = h.value(append(slices.Clip(at), key), value, other[key])
		}
	}
	if entries := unsafe(fields); entries != nil {
		shown[Hidden], h.hidKeys = h.placeholder(entries, unsafe(other)), true
	}
	return shown
}

// keepManagers puts back managedFields, if they are as the server writes them. They name every key.
func (h *hider) keepManagers(shown, o *manifest.Object) {
	if manifest.Get[[]any](o.Object, "metadata", "managedFields") == nil {
		return
	}
	entries := manifest.Get[[]any](o.WithOwnMetadata().Object, "metadata", "managedFields")
	for _, entry := range entries {
		fields := manifest.Get[manifest.Fields](entry)
		for key, value := range fields {
			if key != "fieldsV1" && (!slices.Contains(managerFields, key) || !isWord(value)) {
				return
			}
		}
		if fields["manager"] == nil {
			return
		}
		if h.hidKeys {
			fields["fieldsV1"] = Hidden
		}
	}
	manifest.Get[manifest.Fields](shown.Object, "metadata")["managedFields"] = entries
}

// Identity returns the ID and version by which reports name o.
func Identity(o *manifest.Object) (id manifest.ID, version string) {
	id, version = o.ID(), o.GroupVersionKind().Version
	isSecret := IsSecret(o)
	for _, part := range []*string{&id.Group, &id.Kind, &id.Namespace, &id.Name, &version} {
		*part = Tokens(*part)
		if word := manifest.FirstWord(*part); isSecret && word != *part {
			*part = word + " " + Hidden
		}
	}
	return id, version
}

// Paths returns a function that gives a field path of o as it may be shown: with its tokens hidden, and cut short of
// any key that Pair would hide.
func Paths(o *manifest.Object) func(manifest.Path) manifest.Path {
	if !IsSecret(o) {
		return TokensInPath
	}
	cut := secretPaths(o)
	return func(path manifest.Path) manifest.Path { return TokensInPath(cut(path)) }
}

func secretPaths(o *manifest.Object) func(manifest.Path) manifest.Path {
	masked, _ := Pair(o, nil)
	return func(path manifest.Path) manifest.Path {
		var value, shown any = o.Object, masked.Object
		for i, step := range path {
			if step.InList {
				if _, isShown := shown.([]any); isShown {
					return path
				}
				return path[:i]
			}
			_, exists := manifest.Get[manifest.Fields](value)[step.Key]
			_, isShown := manifest.Get[manifest.Fields](shown)[step.Key]
			// A path can name a field that is missing.
			if exists && !isShown || !exists && !isKey(step.Key) && !slices.Contains(safeAnnotations, step.Key) {
				return path[:i]
			}
			value, shown = manifest.Get[any](value, step.Key), manifest.Get[any](shown, step.Key)
		}
		return path
	}
}
