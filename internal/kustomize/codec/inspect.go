package codec

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	// maxDepth is far below the depth at which the YAML and JSON libraries give up.
	maxDepth = 500
	// maxKeyLength is the longest key that is printed without "? " before it.
	maxKeyLength = 128
	mergeKey     = "<<"
)

// An inspector decides whether an object can be printed directly. kustomize first writes the tree as YAML and reads
// it back. That can fail or change the data, so the inspector accepts only the shapes that are known to survive.
type inspector struct {
	size        int
	hasComment  bool
	hasBlankEnd bool // some text ends in a blank line, and would gain the blank line before a comment
}

// inspect also estimates the length of the object as text.
func inspect(node *yaml.RNode) (size int, ok bool) {
	if node.IsNil() || node.YNode().Kind != yaml.MappingNode {
		return 0, false
	}
	var in inspector
	if top := node.Document(); top.Kind == yaml.DocumentNode && (len(top.Content) != 1 || !in.comments(top, false)) {
		return 0, false
	}
	ok = in.value(node.YNode(), 0, false) && (!in.hasComment || !in.hasBlankEnd)
	return in.size, ok
}

// value checks any node but a key. inFlow says that it is somewhere inside brackets or braces.
func (in *inspector) value(node *yaml.Node, depth int, inFlow bool) bool {
	if node.Anchor != "" || depth > maxDepth || !in.comments(node, inFlow) {
		return false
	}
	if node.Kind == yaml.ScalarNode {
		return in.scalar(node, depth, inFlow)
	}
	// These comments would be written at some later node, where they can break the syntax.
	if isBlock(node) && (node.LineComment != "" || node.FootComment != "") || node.Style&yaml.TaggedStyle != 0 {
		return false
	}
	inFlow = inFlow || isFlow(node)
	switch {
	case node.Kind == yaml.MappingNode && (node.Tag == "" || node.Tag == yaml.NodeTagMap):
		return in.mapping(node.Content, depth, inFlow)
	case node.Kind == yaml.SequenceNode && (node.Tag == "" || node.Tag == yaml.NodeTagSeq):
		for _, item := range node.Content {
			in.size += 2 * depth
			if !in.value(item, depth+1, inFlow) {
				return false
			}
		}
		return true
	}
	return false
}

func (in *inspector) scalar(node *yaml.Node, depth int, inFlow bool) bool {
	text := node.Value
	in.size += len(text) + 4 + (len(text)/32)*2*depth
	in.hasBlankEnd = in.hasBlankEnd || text == "\n" || strings.HasSuffix(text, "\n\n")
	_, ok := readScalar(node, inFlow)
	return ok && classify(text)&unsupported == 0
}

func (in *inspector) mapping(content []*yaml.Node, depth int, inFlow bool) bool {
	if len(content)%2 != 0 {
		return false
	}
	for i := 0; i < len(content); i += 2 {
		key, value := content[i], content[i+1]
		in.size += 2*depth + len(key.Value) + 3
		if !isStringKey(key) || !in.comments(key, inFlow) || !commentsFit(key, value) ||
			!in.value(value, depth+1, inFlow) {
			return false
		}
	}
	return !hasDuplicateKeys(content)
}

// comments accepts ordinary comments outside brackets and braces.
func (in *inspector) comments(node *yaml.Node, inFlow bool) bool {
	if node.HeadComment == "" && node.LineComment == "" && node.FootComment == "" {
		return true
	}
	in.hasComment = true
	line := classify(node.LineComment)
	all := line | classify(node.HeadComment) | classify(node.FootComment)
	return !inFlow && line&newline == 0 && all&(control|unsupported) == 0
}

// commentsFit reports whether the comments between a key and its value have a safe place to be written.
func commentsFit(key, value *yaml.Node) bool {
	if value.Kind == yaml.ScalarNode {
		return key.LineComment == "" || value.LineComment == ""
	}
	return isBlock(value) || key.LineComment == "" && value.HeadComment == ""
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// isBlock reports whether a mapping or list is written without brackets. An empty one never is.
func isBlock(node *yaml.Node) bool { return !isFlow(node) && len(node.Content) > 0 }

func isStringKey(key *yaml.Node) bool {
	if key.Kind != yaml.ScalarNode || key.Anchor != "" || key.Value == mergeKey || !isSimpleKey(key.Value) {
		return false
	}
	value, ok := readCommonScalar(key, false)
	return ok && value.isString
}

func isSimpleKey(key string) bool {
	return len(key) <= maxKeyLength && classify(key)&(newline|control|unsupported) == 0
}

func hasDuplicateKeys(content []*yaml.Node) bool {
	const fewKeys = 16
	if len(content) > 2*fewKeys {
		seen := make(map[string]bool, len(content)/2)
		for i := 0; i < len(content); i += 2 {
			seen[content[i].Value] = true
		}
		return len(seen) < len(content)/2
	}
	for i := 2; i < len(content); i += 2 {
		for j := 0; j < i; j += 2 {
			if content[i].Value == content[j].Value {
				return true
			}
		}
	}
	return false
}
