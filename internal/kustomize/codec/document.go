package codec

import (
	"bytes"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"kmt/internal/manifest"
)

// A Document is a finished object. Each method returns a value that the caller may change.
type Document struct {
	root *yaml.Node // the object's mapping, if it can be printed directly
	size int        // about the length of root as text
	json []byte     // what kustomize made of the object, if root is nil
}

// NewDocument fails if node.MarshalJSON does, with the same error. The caller must not change the node afterwards.
func NewDocument(node *yaml.RNode) (Document, error) {
	if size, ok := inspect(node); ok {
		return Document{root: node.YNode(), size: size}, nil
	}
	json, err := node.MarshalJSON()
	return Document{json: json}, err
}

// YAML returns what resource.Resource.AsYAML does.
func (d Document) YAML() ([]byte, error) {
	if d.root == nil {
		return sigsyaml.JSONToYAML(d.json)
	}
	w := yamlWriter{out: make([]byte, 0, d.size)}
	w.value(d.root, 0, false)
	return w.out, nil
}

// JSON returns what yaml.RNode.MarshalJSON does.
func (d Document) JSON() ([]byte, error) {
	if d.root == nil {
		return bytes.Clone(d.json), nil
	}
	w := jsonWriter{out: make([]byte, 0, d.size)}
	w.value(d.root, false)
	return w.out, nil
}

// Fields returns the result of JSON, decoded as Kubernetes does: whole numbers are int64.
func (d Document) Fields() (manifest.Fields, error) {
	if d.root == nil {
		var fields manifest.Fields
		err := utiljson.Unmarshal(d.json, &fields)
		return fields, err
	}
	return decodeValue(d.root, false).(manifest.Fields), nil
}
