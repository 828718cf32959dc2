// Package mask keeps the values of Secrets out of objects and messages. It fails closed:
// what it does not know to be safe, it hides.
package mask

import (
	"encoding/base64"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

// IsSecret reports whether o may hold secret values. The server refuses a Secret whose apiVersion
// or kind is mistyped, but its values are no less secret.
func IsSecret(o *manifest.Object) bool {
	if o == nil {
		return false
	}
	_, hasData := o.Object["data"]
	_, hasStringData := o.Object["stringData"]
	kind := strings.ToLower(o.GetKind())
	switch {
	case hasStringData:
		return true
	case !isCustom(o):
		return strings.Contains(kind, "secret") || hasData && kind != "configmap" && kind != "controllerrevision"
	case kind != "secret" && kind != "secrets":
		return false
	}
	// A custom kind that is merely named Secret, as Crossplane's are, has the usual fields and no others.
	for key := range o.Object {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec", "status"}, key) {
			return true
		}
	}
	return false
}

// isCustom reports whether o's API group could be a CRD's, which must have a dot.
func isCustom(o *manifest.Object) bool {
	group, _, found := strings.Cut(o.GetAPIVersion(), "/")
	return found && strings.Contains(group, ".")
}

// MergeStringData returns a Secret as the server stores it, with stringData moved into data.
// Other objects pass through.
func MergeStringData(o *manifest.Object) *manifest.Object {
	if !IsSecret(o) || o.GetKind() != "Secret" {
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
