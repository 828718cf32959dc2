package codec

import (
	"encoding/json"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/manifest"
)

// A jsonWriter writes an inspected tree as encoding/json writes a map.
type jsonWriter struct {
	out    []byte
	fields fieldStack
}

func (w *jsonWriter) value(node *yaml.Node, inFlow bool) {
	switch node.Kind {
	case yaml.MappingNode:
		w.out = append(w.out, '{')
		fields := w.fields.push(node)
		for i, f := range fields {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			w.out = append(appendJSONString(w.out, f.key), ':')
			w.value(f.value, inFlow || isFlow(node))
		}
		w.fields.pop(fields)
		w.out = append(w.out, '}')
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for i, item := range node.Content {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			w.value(item, inFlow || isFlow(node))
		}
		w.out = append(w.out, ']')
	default:
		if value, _ := readScalar(node, inFlow); value.isString {
			w.out = appendJSONString(w.out, value.text)
		} else {
			w.out = append(w.out, value.text...)
		}
	}
}

func appendJSONString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			escaped, _ := json.Marshal(text) // A string cannot fail.
			return append(out, escaped...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

// decodeValue returns what Kubernetes would decode from the JSON of an inspected tree.
func decodeValue(node *yaml.Node, inFlow bool) any {
	switch node.Kind {
	case yaml.MappingNode:
		fields := make(manifest.Fields, len(node.Content)/2)
		for i := 0; i < len(node.Content); i += 2 {
			fields[node.Content[i].Value] = decodeValue(node.Content[i+1], inFlow || isFlow(node))
		}
		return fields
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = decodeValue(item, inFlow || isFlow(node))
		}
		return items
	}
	value, _ := readScalar(node, inFlow)
	switch {
	case value.isString:
		return value.text
	case value.text == "null":
		return nil
	case value.text == "true", value.text == "false":
		return value.text == "true"
	}
	if number, err := strconv.ParseInt(value.text, 10, 64); err == nil {
		return number
	}
	number, _ := strconv.ParseFloat(value.text, 64) // encoding/json wrote it, so it is valid.
	return number
}
