package codec

import (
	"encoding/json"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/manifest"
)

// FromJSON returns the tree that yaml.RNode.UnmarshalJSON makes, but without lines and columns.
func FromJSON(data []byte) (*yaml.RNode, error) {
	var object map[string]any
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	root := new(yaml.Node)
	if !buildNode(root, object, 0) {
		return yaml.FromMap(object)
	}
	return yaml.NewRNode(&yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{root}}), nil
}

// DocumentOf returns a finished object from its fields.
func DocumentOf(fields manifest.Fields) (Document, error) {
	if root := new(yaml.Node); buildNode(root, fields, 0) {
		return NewDocument(yaml.NewRNode(root))
	}
	text, err := json.Marshal(fields)
	return Document{json: text}, err
}

// buildNode sets node to what yaml.v3 would get by writing value and parsing it. It returns false if it is unsure.
func buildNode(node *yaml.Node, value any, depth int) bool {
	node.Kind = yaml.ScalarNode
	switch value := value.(type) {
	case map[string]any:
		return depth < maxDepth && buildMapping(node, value, depth)
	case []any:
		buildCollection(node, yaml.SequenceNode, yaml.NodeTagSeq, len(value))
		for i, item := range value {
			if depth >= maxDepth || !buildNode(node.Content[i], item, depth+1) {
				return false
			}
		}
	case string:
		return buildString(node, value)
	case float64:
		// Every number is a float64 here, so a million becomes 1e+06, as it does in kustomize.
		node.Value = strconv.FormatFloat(value, 'g', -1, 64)
		node.Tag = plainTag(node.Value)
	case int64:
		node.Tag, node.Value = yaml.NodeTagInt, strconv.FormatInt(value, 10)
	case bool:
		node.Tag, node.Value = yaml.NodeTagBool, strconv.FormatBool(value)
	default:
		node.Tag, node.Value = yaml.NodeTagNull, "null"
	}
	return true
}

func buildMapping(node *yaml.Node, object map[string]any, depth int) bool {
	keys := make([]string, 0, 16) // A constant size keeps most of them on the stack.
	for key := range object {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	slices.SortFunc(keys, yamlV3.compareKeys)
	buildCollection(node, yaml.MappingNode, yaml.NodeTagMap, 2*len(keys))
	for i, key := range keys {
		if !isSimpleKey(key) || !buildString(node.Content[2*i], key) ||
			!buildNode(node.Content[2*i+1], object[key], depth+1) {
			return false
		}
	}
	return true
}

// buildCollection gives node size empty children.
func buildCollection(node *yaml.Node, kind yaml.Kind, tag string, size int) {
	node.Kind, node.Tag = kind, tag
	if size == 0 {
		node.Style = yaml.FlowStyle
		return
	}
	children := make([]yaml.Node, size)
	node.Content = make([]*yaml.Node, size)
	for i := range children {
		node.Content[i] = &children[i]
	}
}

func buildString(node *yaml.Node, text string) bool {
	classes := classify(text)
	node.Kind, node.Tag, node.Value, node.Style = yaml.ScalarNode, yaml.NodeTagString, text, yamlV3.style(text, classes)
	if text == mergeKey {
		node.Tag = yaml.MergeTag
	}
	return classes&unsupported == 0 && (node.Style != yaml.LiteralStyle || survivesAsBlock(node))
}
