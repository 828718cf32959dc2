package manifest

import (
	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
)

// Node parses the chunk into a tree that knows its lines. Broken or empty YAML gives an empty node.
func (c Chunk) Node() *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(c.Text), &document) != nil || len(document.Content) == 0 {
		return &yaml.Node{Line: 1}
	}
	return document.Content[0]
}

// PosOf returns the place in the file of a node from c.Node.
func (c Chunk) PosOf(node *yaml.Node) diag.Position { return c.at(node.Line) }

// Entry returns the key and value nodes of a mapping's entry, or nils. The last of two equal keys wins.
func Entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	mapping = dealias(mapping)
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], dealias(mapping.Content[i+1])
		}
	}
	return nil, nil
}

func dealias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Follow goes along path as far as the tree allows. It returns the node whose line
// stands for the last field reached, and how many steps that took.
func Follow(root *yaml.Node, path Path) (at *yaml.Node, steps int) {
	at, value := root, root
	for _, step := range path {
		var next *yaml.Node
		if step.InList {
			next = listItem(value, step)
			value = dealias(next)
		} else {
			next, value = Entry(value, step.Key)
		}
		if next == nil {
			break
		}
		at = next
		steps++
	}
	return at, steps
}

func listItem(list *yaml.Node, step Step) *yaml.Node {
	if list.Kind != yaml.SequenceNode {
		return nil
	}
	fits := func(item *yaml.Node) bool {
		_, name := Entry(item, "name")
		return step.Name == "" || name != nil && name.Value == step.Name
	}
	if step.Index >= 0 && step.Index < len(list.Content) && fits(list.Content[step.Index]) {
		return list.Content[step.Index]
	}
	for _, item := range list.Content {
		if step.Name != "" && fits(item) {
			return item
		}
	}
	return nil
}

// MergedEntry is Entry, with the entries that a << key brings in.
func MergedEntry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	_, merged := Entry(mapping, "<<")
	for _, source := range append([]*yaml.Node{mapping, merged}, Items(merged)...) {
		if key, value := Entry(source, name); key != nil {
			return key, value
		}
	}
	return nil, nil
}

// Items returns the items of a list, or nil for any other node.
func Items(list *yaml.Node) []*yaml.Node {
	if list == nil || list.Kind != yaml.SequenceNode {
		return nil
	}
	return list.Content
}

// Scalar returns the text of a mapping's entry, or "".
func Scalar(mapping *yaml.Node, key string) string {
	if _, value := MergedEntry(mapping, key); value != nil {
		return value.Value
	}
	return ""
}
