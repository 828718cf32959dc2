package provenance

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"kmt/internal/manifest"
)

const markValue = "x"

var kindLine = regexp.MustCompile(`(?m)^kind: +["']?(\w+)`)

// mark returns a file's text with a marker in each document. What it cannot read, it leaves for the engine to report.
func (m *marker) mark(file Layer) string {
	rest := file.Chunk.Text
	// The configuration of a built-in plugin may be read strictly.
	if !utf8.ValidString(rest) || strings.Contains(rest, "\napiVersion: builtin") ||
		strings.HasPrefix(rest, "apiVersion: builtin") {
		return rest
	}
	if file.Kind == MergePatch && !kindLine.MatchString(rest) {
		if operations, ok := m.markOperations(file); ok {
			return operations
		}
	}
	var marked strings.Builder
	for _, chunk := range manifest.Split(file.Chunk.Pos.File, rest) {
		text := chunk.Text
		if !strings.Contains(rest, text) {
			text = strings.TrimSuffix(text, "\n") // Split added it
		}
		before, after, _ := strings.Cut(rest, text)
		layer := file
		layer.Chunk.Text = chunk.Text
		if !file.oneLine {
			layer.Chunk.Pos.Line += chunk.Pos.Line - 1
		}
		marked.WriteString(before + m.markDocument(layer, text))
		rest = after
	}
	return marked.String() + rest
}

func (m *marker) markDocument(layer Layer, text string) string {
	// Most documents can take a new line without being parsed.
	at := kindLine.FindStringSubmatchIndex(text)
	if at != nil && !strings.HasSuffix(text[at[2]:at[3]], "List") && !strings.Contains(text[:at[0]], "{") {
		return fmt.Sprintf("%s%s: %s\n%s", text[:at[0]], m.add(layer), markValue, text[at[0]:])
	}
	root := manifest.Chunk{Text: text}.Node()
	if root.Kind != yaml.MappingNode || len(root.Content) == 0 {
		return text
	}
	add := func(object *yaml.Node) {
		if object.Kind == yaml.MappingNode {
			object.Content = append(object.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: m.add(layer)},
				&yaml.Node{Kind: yaml.ScalarNode, Value: markValue})
		}
	}
	items := listed(root)
	if items == nil {
		add(root)
	}
	for i, item := range items {
		layer.item = i + 1
		add(item)
	}
	marked, err := yaml.Marshal(root)
	if err != nil {
		return text
	}
	return string(marked)
}

// markOperations adds to a JSON patch an operation that sets the marker.
func (m *marker) markOperations(layer Layer) (string, bool) {
	data := []byte(layer.Chunk.Text)
	if !strings.HasPrefix(layer.Chunk.Text, "[") { // the engine's own test for JSON
		data, _ = sigsyaml.YAMLToJSON(data) // nil fails below
	}
	var operations []json.RawMessage
	if json.Unmarshal(data, &operations) != nil || len(operations) == 0 {
		return "", false
	}
	layer.Kind = JSONPatch
	operations = append(operations, fmt.Appendf(nil, `{"op":"add","path":"/%s","value":%q}`, m.add(layer), markValue))
	data, err := json.Marshal(operations)
	return string(data), err == nil
}
