package usage

import (
	"slices"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// A Kind is what an unused path holds. The values are part of the JSON of kmt list --unused.
type Kind string

// The kinds. A strategic merge patch cannot be told from a manifest.
const (
	Manifest      Kind = "manifest"
	JSONPatch     Kind = "json-patch"
	Component     Kind = "component"
	Kustomization Kind = "kustomization"
)

// toolAPI matches the apiVersion of files that look like manifests, and that configure a tool and no cluster.
var toolAPI = memo.Regexp(`^(?:skaffold|(?:.*\.)?(?:backstage\.io|kind\.x-k8s\.io|k3d\.io|eksctl\.io|kpt\.dev|` +
	`kuttl\.dev|chainsaw\.kyverno\.io|cli\.kyverno\.io|kubeadm\.k8s\.io|k0sproject\.io))/`)

// kindOf returns "" unless each document of a file is plainly an object, or each a JSON patch.
func kindOf(text string) (kind Kind) {
	if !strings.Contains(text, "kind") && !strings.Contains(text, "op") {
		return ""
	}
	for _, chunk := range manifest.Split("", text) {
		value, err := chunk.Decode()
		switch {
		case value == nil && err == nil:
		case isObject(value) && kind != JSONPatch:
			kind = Manifest
		case isJSONPatch(value) && kind != Manifest:
			kind = JSONPatch
		default:
			return ""
		}
	}
	return kind
}

// isObject asks for no apiVersion, which a patch with a target can leave out.
func isObject(value any) bool {
	kind := manifest.Get[string](value, "kind")
	hasBody := manifest.Get[manifest.Fields](value, "metadata") != nil ||
		strings.HasSuffix(kind, "List") && manifest.Get[[]any](value, "items") != nil
	isForTool := kind == "ConfigManagementPlugin" || toolAPI().MatchString(manifest.Get[string](value, "apiVersion"))
	return kind != "" && hasBody && !isForTool
}

func isJSONPatch(value any) bool {
	operations := manifest.Get[[]any](value)
	return len(operations) > 0 && !slices.ContainsFunc(operations, func(operation any) bool {
		return manifest.Get[string](operation, "op") == "" || manifest.Get[string](operation, "path") == ""
	})
}
