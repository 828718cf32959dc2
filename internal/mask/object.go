// Package mask hides the values of Secrets, in objects and in messages.
package mask

import (
	"encoding/base64"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

const hidden = "***"

// IsSecret reports whether o holds secret values. A Secret with a mistyped
// apiVersion or kind is refused by the server, but its values are no less secret.
func IsSecret(o *manifest.Object) bool {
	return o != nil && strings.EqualFold(strings.TrimSuffix(o.GetKind(), "s"), "Secret")
}

// isPublic reports whether a top-level field of a Secret may be shown.
// Naming these, and not data and stringData, also hides the values under a misspelt key.
func isPublic(key string) bool {
	return slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, key)
}

// Fold returns a Secret as the server stores it, with stringData moved into data. Other objects pass through.
func Fold(o *manifest.Object) *manifest.Object {
	if !IsSecret(o) {
		return o
	}
	o = o.Clone()
	plain, ok := o.Object["stringData"].(manifest.Fields)
	data, isMap := o.Object["data"].(manifest.Fields)
	if !ok || !isMap && o.Object["data"] != nil {
		return o
	}
	if data == nil {
		data = manifest.Fields{}
	}
	for key, value := range plain {
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data[key] = value
	}
	delete(o.Object, "stringData")
	if len(data) > 0 {
		o.Object["data"] = data
	}
	return o
}

// Pair returns two versions of an object with their secret values hidden, such that
// a diff still shows which keys changed. Either may be nil.
func Pair(before, after *manifest.Object) (_, _ *manifest.Object) {
	var secrets Redactor
	secrets.AddSecrets(before, after)
	before, after = Fold(before), Fold(after)
	return hideObject(before, after, "before", &secrets), hideObject(after, before, "after", &secrets)
}

func hideObject(o, other *manifest.Object, side string, secrets *Redactor) *manifest.Object {
	if !IsSecret(o) {
		return o
	}
	var counterpart manifest.Fields
	if other != nil {
		counterpart = other.Object
	}
	placeholder := func(value, otherValue any) string {
		if otherValue == nil || reflect.DeepEqual(value, otherValue) {
			return hidden
		}
		return hidden + " (" + side + ")"
	}
	strays := StrayKeys(o)
	o = o.Clone()
	for key, value := range o.Object {
		if isPublic(key) {
			continue
		}
		entries, ok := value.(manifest.Fields)
		if !ok {
			o.Object[key] = placeholder(value, counterpart[key])
		}
		for name, entry := range entries {
			entries[name] = placeholder(entry, manifest.Get[any](counterpart, key, name))
		}
	}
	if data := manifest.Get[manifest.Fields](o.Object, "data"); strays != nil {
		maps.DeleteFunc(data, func(key string, _ any) bool { return slices.Contains(strays, key) })
		data[hidden] = placeholder(strays, StrayKeys(other))
	}
	for _, path := range misplaced(o) {
		holder, key := manifest.Get[manifest.Fields](o.Object, path[:len(path)-1]...), path[len(path)-1]
		holder[key] = placeholder(holder[key], manifest.Get[any](counterpart, path...))
	}
	annotations := manifest.Get[manifest.Fields](o.Object, "metadata", "annotations")
	for name, value := range annotations {
		if text, _ := value.(string); copiesSecret(text, secrets) {
			annotations[name] = placeholder(value, manifest.Get[any](counterpart, "metadata", "annotations", name))
		}
	}
	return o
}

// copiesSecret recognises annotations in which a tool keeps a value, or a whole earlier Secret, as kapp does.
func copiesSecret(annotation string, secrets *Redactor) bool {
	return strings.Contains(annotation, `"data":`) || strings.Contains(annotation, `"stringData":`) || secrets.holdsLongValue(annotation)
}
