// Package listmerge watches what a strategic-merge patch does to lists: what it loses by replacing one,
// and the order in which it leaves one that it merges. It needs no schema.
package listmerge

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// Name is the field that tells most items apart.
const Name = "name"

// CoreKey returns the key by which Kubernetes merges the list that a pod or a container has in a field, or "".
func CoreKey(field string) string {
	for _, holder := range []any{corev1.PodSpec{}, corev1.Container{}} {
		if key := BuiltinKey(holder, []string{field}); key != "" {
			return key
		}
	}
	return ""
}

// BuiltinKey returns the key by which Kubernetes merges the list that some fields lead to in one of its types, or "".
func BuiltinKey(object any, fields []string) string {
	root, err := strategicpatch.NewPatchMetaFromStruct(object)
	var lookup strategicpatch.LookupPatchMeta = root
	var meta strategicpatch.PatchMeta
	for _, field := range fields {
		if err != nil {
			return ""
		}
		holder := lookup
		lookup, meta, err = holder.LookupPatchMetadataForSlice(field)
		if err != nil {
			lookup, meta, err = holder.LookupPatchMetadataForStruct(field)
		}
	}
	return meta.GetPatchMergeKey()
}

// HoldsReferences reports whether the name of each item is that of another object, and so no identity of its own.
// has says whether the items have a field.
func HoldsReferences(field string, has func(string) bool) bool {
	return has("kind") || slices.ContainsFunc([]string{"ref", "refs", "from"}, func(word string) bool {
		return kinds.EndsInWord(field, word)
	})
}

// noKey matches the fields that a patch is there to change, that say what sort of item it is, or that may be secret.
var noKey = memo.Regexp(`^(image|value|expression|kind|type|action|topologyKey)$|` +
	`(?i)(password|token|secret|url|(api|access|private)key)$`)

// CanBeKey reports whether a field's name allows it to be an item's identity.
func CanBeKey(field string) bool { return !noKey().MatchString(field) }

// Key returns the field that tells apart the items of some versions of a list, and whose name says so, or "".
func Key(field string, versions ...[]*yaml.Node) string {
	candidates := []string{CoreKey(field), Name}
	for _, key := range keysOf(versions[0][0]) {
		// A plain key is as often the key of a label, a taint or a Secret, of which a list may have many.
		if key != "key" && (kinds.EndsInWord(key, Name) || kinds.EndsInWord(key, "key") || strings.EqualFold(key, "id")) {
			candidates = append(candidates, key)
		}
	}
	return first(candidates, func(key string) bool { return CanBeKey(key) && identifies(key, versions...) })
}

// AnyKey is Key or else any field that tells the items apart, and by which the patch names one of them.
func AnyKey(field string, before, patch []*yaml.Node) string {
	return sharedKey(field, before, patch, func(key string) bool {
		for i, j := range pair(key, before, patch, false) {
			if likeness(before[i], patch[j]) == 0 {
				return false
			}
		}
		return CanBeKey(key)
	})
}

func sharedKey(field string, before, patch []*yaml.Node, isAllowed func(key string) bool) string {
	if key := Key(field, before, patch); key != "" {
		return key
	}
	return first(keysOf(patch[0]), func(key string) bool {
		old := IndexBy(key, before)
		return isAllowed(key) && identifies(key, before, patch) && slices.ContainsFunc(patch, func(item *yaml.Node) bool {
			value := manifest.Scalar(item, key)
			_, isOld := old[value]
			return isOld && value != "true" && value != "false"
		})
	})
}

func first(keys []string, isWanted func(string) bool) string {
	if i := slices.IndexFunc(keys, isWanted); i >= 0 {
		return keys[i]
	}
	return ""
}

func identifies(key string, versions ...[]*yaml.Node) bool {
	return !slices.ContainsFunc(versions, func(items []*yaml.Node) bool { return len(IndexBy(key, items)) < len(items) })
}

// IndexBy returns the places of the items that have a key, by its value.
func IndexBy(key string, items []*yaml.Node) map[string]int {
	places := make(map[string]int, len(items))
	for i, item := range items {
		if value := manifest.Scalar(item, key); value != "" {
			places[value] = i
		}
	}
	return places
}

func keysOf(mapping *yaml.Node) (keys []string) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		keys = append(keys, mapping.Content[i].Value)
	}
	return keys
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	_, value := manifest.Entry(mapping, key)
	return value
}

func isMapping(node *yaml.Node) bool { return node != nil && node.Kind == yaml.MappingNode }

// mappings returns the items of a list that are mappings. Those of a list of lists count as its own.
func mappings(list *yaml.Node) (all []*yaml.Node) {
	for _, item := range manifest.Items(list) {
		if isMapping(item) {
			all = append(all, item)
		}
		all = append(all, mappings(item)...)
	}
	return all
}

// canMerge reports whether a list has only mappings, without which no schema can merge it.
func canMerge(list *yaml.Node) bool {
	return !slices.ContainsFunc(list.Content, func(item *yaml.Node) bool { return !isMapping(item) })
}

func directive(node *yaml.Node) string { return manifest.Scalar(node, "$patch") }

func asksToReplace(node *yaml.Node) bool { return directive(node) == "replace" }

// equal compares two trees, whatever the order of their keys.
func equal(a, b *yaml.Node) bool {
	switch {
	case b == nil || a.Kind != b.Kind || a.Value != b.Value || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.MappingNode:
		return !slices.ContainsFunc(keysOf(a), func(key string) bool { return !equal(valueOf(a, key), valueOf(b, key)) })
	}
	return slices.EqualFunc(a.Content, b.Content, equal)
}

// HasClash reports whether some list that keyAt gives a key for has an item that lacks it, or two that share it.
func HasClash(object *yaml.Node, keyAt func(fields []string) string) bool {
	var search func(node *yaml.Node, fields []string) bool
	search = func(node *yaml.Node, fields []string) bool {
		if node.Kind == yaml.SequenceNode {
			key := keyAt(fields)
			return key != "" && (!identifies(key, slices.DeleteFunc(slices.Clone(node.Content), asksToReplace)) ||
				slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return search(item, fields) }))
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if len(pair[1].Content) > 0 && search(pair[1], append(slices.Clip(fields), pair[0].Value)) {
				return true
			}
		}
		return false
	}
	return search(object, nil)
}
