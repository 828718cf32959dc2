package pipeline

import (
	"path"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/schema"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// mergeKeysIn looks up the lists of an object that has just been merged. It cannot be done later, as kyaml's schema
// is this build's only while the build runs.
func mergeKeysIn(before, after *yaml.Node) history.MergeKeys {
	keys := history.MergeKeys{}
	// The merge has then looked up no kind, and to do so would load the builtin schema ahead of any openapi field.
	if !mayBeSchema(before) {
		addMergeKeys(keys, "", before, nil)
		addMergeKeys(keys, "", after, nil)
	}
	return keys
}

// addMergeKeys follows the schema as kyaml's walker does.
func addMergeKeys(keys history.MergeKeys, at string, node *yaml.Node, s *openapi.ResourceSchema) {
	if node.Kind == yaml.SequenceNode {
		if schema.IsAssociative(s, nil, false) {
			_, keys[at] = s.PatchStrategyAndKeyList()
			for _, item := range node.Content {
				if holdsItems(item) {
					addMergeKeys(keys, at, item, s.Elements())
				}
			}
		}
		return
	}
	kind := yaml.TypeMeta{APIVersion: manifest.Scalar(node, "apiVersion"), Kind: manifest.Scalar(node, "kind")}
	if s == nil && kind.APIVersion != "" && kind.Kind != "" {
		s = openapi.SchemaForResourceType(kind)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if !holdsItems(pair[1]) {
			continue
		}
		var field *openapi.ResourceSchema
		if s != nil {
			field = s.Field(pair[0].Value)
		}
		addMergeKeys(keys, path.Join(at, pair[0].Value), pair[1], field)
	}
}

// holdsItems reports whether a node is, or holds, a list that may be one of mappings. It saves slow lookups.
func holdsItems(node *yaml.Node) bool {
	if node.Kind == yaml.SequenceNode {
		return len(node.Content) == 0 || node.Content[0].Kind == yaml.MappingNode
	}
	return slices.ContainsFunc(node.Content, holdsItems)
}
