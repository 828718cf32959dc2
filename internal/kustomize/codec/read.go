// Package codec reads and prints objects exactly as kustomize does, but faster.
//
// kustomize copies every mapping several times to resolve anchors, even if there are none, and it prints an object
// by way of YAML, JSON and YAML again. This package skips those steps where it knows their result. A scalar, object
// or file that it is unsure of goes to kustomize's own code, which is also the source of every error.
package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/parallel"
)

// parallelSize is the size of file from which more goroutines are worth their cost.
const parallelSize = 256 << 10

var errUnsupported = errors.New("left to kustomize")

// Read returns the objects of a file, as resource.Factory.RNodesFromBytes does.
func Read(data []byte) ([]*yaml.RNode, error) {
	if nodes, err := readDirectly(data); err == nil {
		return nodes, nil
	}
	return new(resource.Factory).RNodesFromBytes(data)
}

func readDirectly(data []byte) ([]*yaml.RNode, error) {
	texts, err := splitDocuments(data)
	if err != nil {
		return nil, err
	}
	nodes := make([]*yaml.RNode, len(texts))
	if len(data) >= parallelSize && len(texts) > 1 {
		nodes, err = parallel.Map(texts, readDocument)
	} else {
		for i := 0; i < len(texts) && err == nil; i++ {
			nodes[i], err = readDocument(texts[i])
		}
	}
	nodes = slices.DeleteFunc(nodes, (*yaml.RNode).IsNilOrEmpty)
	if err != nil || len(nodes) == 0 {
		return nil, err
	}
	return nodes, nil
}

// splitDocuments cuts where kustomize does, which is not quite where YAML does: a separator needs a line break
// on both sides, and two separators cannot share one.
func splitDocuments(data []byte) ([][]byte, error) {
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	var texts [][]byte
	for {
		before, after, _ := bytes.Cut(data, []byte("\n---"))
		comment, rest, found := bytes.Cut(after, []byte("\n"))
		if !found {
			return append(texts, data), nil
		}
		if comment := bytes.TrimSpace(comment); len(comment) > 0 && comment[0] != '#' {
			return nil, errUnsupported
		}
		texts = append(texts, data[:len(before)+1])
		data = rest
	}
}

// readDocument returns a nil or empty node for a document that holds no object.
func readDocument(text []byte) (*yaml.RNode, error) {
	root := new(yaml.Node)
	err := yaml.NewDecoder(bytes.NewReader(text)).Decode(root)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	node := yaml.NewRNode(root)
	if node.IsTaggedNull() {
		return nil, nil
	}
	// kustomize looks for lists both before and after it resolves anchors.
	if node.YNode().Kind != yaml.MappingNode || isList(node) {
		return nil, errUnsupported
	}
	if !expandAliases(root) {
		if err := node.DeAnchor(); err != nil || isList(node) {
			return nil, errUnsupported
		}
	}
	if !node.IsNilOrEmpty() {
		_, err = node.GetValidatedMetadata()
	}
	return node, err
}

// isList reports whether kustomize may replace the object by its items, which depends on the rest of the file.
func isList(node *yaml.RNode) bool {
	return strings.HasSuffix(node.GetKind(), "List")
}

// expandAliases does what DeAnchor would, unless it comes to a key that needs more, and leaves the rest to that.
// Like DeAnchor's copies, the nodes have no spare capacity, so that appending to a shallow copy of one cannot affect
// another.
func expandAliases(node *yaml.Node) (isDone bool) {
	node.Content = slices.Clip(node.Content)
	for i, child := range node.Content {
		isKey, isAlias := node.Kind == yaml.MappingNode && i%2 == 0, child.Kind == yaml.AliasNode
		switch {
		case isKey && (isAlias || isSpecialKey(child)), isAlias && child.Alias.Anchor != "": // it is inside its anchor
			return false
		case isAlias:
			node.Content[i] = yaml.CopyYNode(child.Alias)
		case !expandAliases(child):
			return false
		}
	}
	node.Anchor = ""
	return true
}

// isSpecialKey finds merge keys, and the keys that DeAnchor takes to have no name: null, empty or not a scalar.
func isSpecialKey(key *yaml.Node) bool {
	return key.Value == "" || key.Value == mergeKey || key.Tag == yaml.MergeTag || key.Tag == yaml.NodeTagNull
}
