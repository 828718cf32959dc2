package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"kmt/internal/parallel"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// A Document is an object together with the text that it was written as.
// Object is nil if the text is all comments.
type Document struct {
	Chunk
	Object *Object
}

// Parse reads a file of YAML or JSON objects. The items of a List become documents of their own.
func Parse(file string, data []byte) ([]Document, error) {
	text, err := Text(file, data)
	if err != nil {
		return nil, err
	}
	chunks := Split(file, text)
	// Decode checks each document too, but a refusal should not wait for the rest, and aliases add up.
	if err := CheckLimits(chunks...); err != nil {
		return nil, err
	}
	parsed, err := parallel.Map(chunks, Chunk.Documents)
	if err != nil {
		return nil, err
	}
	return slices.Concat(parsed...), nil
}

// Objects returns the objects of docs.
func Objects(docs []Document) []*Object {
	objects := make([]*Object, 0, len(docs))
	for _, doc := range docs {
		if doc.Object != nil {
			objects = append(objects, doc.Object)
		}
	}
	return objects
}

// A Value is a decoded YAML or JSON document, which need not be a Kubernetes object.
type Value struct {
	Chunk
	Data any
}

// Values decodes a chunk: one YAML document, or JSON objects in a row, as jq prints them.
func (c Chunk) Values() ([]Value, error) {
	if values, ok := c.jsonValues(); ok {
		return values, nil
	}
	data, err := c.Decode()
	return []Value{{Chunk: c, Data: data}}, err
}

func (c Chunk) jsonValues() (values []Value, ok bool) {
	if !strings.HasPrefix(strings.TrimSpace(c.Text), "{") {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(c.Text))
	for line, counted := 1, 0; ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line += strings.Count(c.Text[counted:start], "\n")
		counted = start
		value := Value{Chunk: Chunk{Text: string(raw) + LineEnding(c.Text), Pos: c.at(line)}}
		if utiljson.Unmarshal(raw, &value.Data) != nil || depth(value.Data) > MaxDepth {
			return nil, false
		}
		values = append(values, value)
	}
}

func depth(value any) (deepest int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			deepest = max(deepest, depth(item))
		}
	case Fields:
		for _, child := range value {
			deepest = max(deepest, depth(child))
		}
	}
	return deepest + 1
}

// LineEnding returns the line ending that text ends in.
func LineEnding(text string) string {
	if strings.HasSuffix(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Documents returns the objects in a chunk.
func (c Chunk) Documents() ([]Document, error) {
	values, err := c.Values()
	if err != nil {
		return nil, err
	}
	return documentsOf(values)
}

func documentsOf(values []Value) ([]Document, error) {
	var docs []Document
	for _, value := range values {
		more, err := value.Documents()
		if err != nil {
			return nil, err
		}
		docs = append(docs, more...)
	}
	return docs, nil
}

// Documents returns the object that v is or, for a List, those that it holds.
func (v Value) Documents() ([]Document, error) {
	pos, hasContent := v.start()
	if v.Data == nil {
		if hasContent { // a lone null, which templates leave behind
			v.Chunk = v.comments()
		}
		return []Document{{Chunk: v.Chunk}}, nil
	}
	fields, ok := v.Data.(Fields)
	if !ok {
		return nil, pos.Errorf("not a Kubernetes object: expected a mapping with apiVersion, kind and metadata.name")
	}
	if err := v.checkJoined(); err != nil {
		return nil, err
	}
	if isList(fields) {
		items, err := v.items(fields)
		if err != nil {
			return nil, err
		}
		return documentsOf(items)
	}
	object := New(fields)
	object.Pos = pos
	if err := object.checkIdentity(); err != nil {
		return nil, err
	}
	return []Document{{Chunk: v.Chunk, Object: object}}, nil
}

// checkJoined refuses two objects with no --- between them.
// Read as one, the first is lost, and a Secret's data passes for the second's.
func (c Chunk) checkJoined() error {
	if strings.Count("\n"+c.Text, "\nkind:")+strings.Count(c.Text, byteOrderMark+"kind:") < 2 {
		return nil
	}
	var first *yaml.Node
	for root, i := c.Node(), 0; i < len(root.Content); i += 2 {
		if key := root.Content[i]; strings.TrimPrefix(key.Value, byteOrderMark) == "kind" {
			if first != nil {
				return c.PosOf(key).Errorf("kind: also set on line %d; put --- between two objects", c.PosOf(first).Line)
			}
			first = key
		}
	}
	return nil
}

func (o *Object) checkIdentity() error {
	for _, key := range []string{"kind", "apiVersion"} {
		if Get[string](o.Object, key) == "" {
			return o.Pos.Errorf("not a Kubernetes object: it has no %s", key)
		}
	}
	if _, err := schema.ParseGroupVersion(o.GetAPIVersion()); err != nil {
		return o.Pos.Errorf("apiVersion %q is not of the form group/version", FirstWord(o.GetAPIVersion()))
	}
	for _, key := range []string{"name", "namespace"} {
		switch Get[any](o.Object, "metadata", key).(type) {
		case nil, string:
		default:
			return o.Pos.Errorf("%s: metadata.%s is not a string; quote it", FirstWord(o.GetKind()), key)
		}
	}
	switch {
	case o.ID().Name != "":
		return nil
	case strings.HasPrefix(o.GetAPIVersion(), "kustomize.config.k8s.io/"):
		return o.Pos.Errorf("this is a kustomization, not a manifest; name its directory, without -f, to build it")
	}
	return o.Pos.Errorf("%s has no metadata.name", FirstWord(o.GetKind()))
}

// FirstWord returns as much of a kind or name as is safe to quote.
// YAML joins a stray indented line, which may be a Secret's, to the value above.
func FirstWord(text string) string {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end]
	}
	return text
}
