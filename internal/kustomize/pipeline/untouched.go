package pipeline

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/manifest"
)

// hideUntouched takes out of an object, until restore is called, the mappings that a merge would leave as they are.
//
// kustomize's merge is slow, and visits every field whether or not the patch names it. On the way it drops nulls,
// quotes strings such as "on", and tidies the lists that it has a schema for. So only what has none of those is hidden.
func hideUntouched(o, patch *resource.Resource) (restore func()) {
	h := hider{seen: map[*yaml.Node]bool{}}
	if !mayHaveSchema(o, patch) && h.isPlain(o.YNode()) && h.isPlain(patch.YNode()) {
		h.hideBelow(o.YNode(), patch.YNode(), true)
	}
	return func() {
		for _, s := range h.swaps {
			s.parent.Content[slices.Index(s.parent.Content, s.standIn)] = s.hidden
		}
	}
}

// mayHaveSchema tries each kind that the merge could look up.
func mayHaveSchema(o, patch *resource.Resource) bool {
	// The merge would look up none, and to do so loads the builtin schema ahead of any openapi field.
	if o.GetApiVersion() == "" || mayBeSchema(o.YNode()) || mayBeSchema(patch.YNode()) {
		return true
	}
	return slices.ContainsFunc([]yaml.TypeMeta{
		{APIVersion: o.GetApiVersion(), Kind: o.GetKind()},
		{APIVersion: o.GetApiVersion(), Kind: patch.GetKind()},
		{APIVersion: patch.GetApiVersion(), Kind: patch.GetKind()},
	}, func(kind yaml.TypeMeta) bool { return openapi.SchemaForResourceType(kind) != nil })
}

type hider struct {
	seen  map[*yaml.Node]bool
	swaps []swap
}

type swap struct{ parent, standIn, hidden *yaml.Node }

// isPlain fails for a node that is in two places, an odd or repeated key, and a comment that could be a schema.
// With no schema, the merge enters no list.
func (h *hider) isPlain(node *yaml.Node) bool {
	if h.seen[node] || mayBeSchema(node) {
		return false
	}
	h.seen[node] = true
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if key.Tag != yaml.NodeTagString || key.Value == "" || mayBeSchema(key) || valueOf(node, key.Value) != value ||
			!h.isPlain(value) {
			return false
		}
	}
	return true
}

func mayBeSchema(node *yaml.Node) bool {
	return strings.Contains(node.HeadComment, "{") || strings.Contains(node.LineComment, "{")
}

// valueOf takes a nil mapping too.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	_, value := manifest.Entry(mapping, key)
	return value
}

// hideBelow takes a mapping, and the patch's node at the same place or nil. It reports whether the merge leaves the
// whole mapping as it is.
func (h *hider) hideBelow(mapping, patch *yaml.Node, isRoot bool) (isUntouched bool) {
	// An object within an object may have a schema of its own.
	isObject := valueOf(mapping, yaml.APIVersionField) != nil
	if patch != nil && (patch.Kind != yaml.MappingNode || valueOf(patch, "$patch") != nil) ||
		!isRoot && (isObject || valueOf(patch, yaml.APIVersionField) != nil) {
		return false
	}
	isUntouched = patch == nil
	for i := 1; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i-1].Value, mapping.Content[i]
		switch {
		case isRoot && key == yaml.MetadataField: // kustomize reads it before and after
		case value.Tag == yaml.NodeTagNull:
			isUntouched = false
		case value.Kind != yaml.MappingNode:
			isUntouched = isUntouched && !getsQuoted(value)
		case h.hideBelow(value, valueOf(patch, key), false):
			mapping.Content[i] = &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagInt, Value: "0"}
			h.swaps = append(h.swaps, swap{mapping, mapping.Content[i], value})
		default:
			isUntouched = false
		}
	}
	return isUntouched
}

func getsQuoted(node *yaml.Node) bool {
	if node.Style != 0 || !yaml.IsYNodeString(node) {
		return false
	}
	// A longer word than "false" is a string. Asking kyaml takes a parse.
	isLetter := func(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
	isOdd := func(r rune) bool { return !isLetter(r) && !strings.ContainsRune("0123456789./_-", r) }
	isWord := len(node.Value) > len("false") && isLetter(rune(node.Value[0])) && !strings.ContainsFunc(node.Value, isOdd)
	return !isWord && yaml.IsYaml1_1NonString(node)
}
