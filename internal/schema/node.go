package schema

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8s "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

const (
	refPrefix   = "#/definitions/"
	gvkKey      = "x-kubernetes-group-version-kind"
	strategyKey = "x-kubernetes-patch-strategy"
	mergeKeyKey = "x-kubernetes-patch-merge-key"
	mapKeysKey  = "x-kubernetes-list-map-keys"
	rulesKey    = "x-kmt-rules"
	formatKey   = "x-kmt-format"
)

// A schemaNode is one OpenAPI schema. The exported fields are all that kustomize reads, and all that is written.
type schemaNode struct {
	Ref        string                    `json:"$ref,omitempty"`
	Type       string                    `json:"type,omitempty"`
	Kinds      []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind,omitempty"`
	Strategy   string                    `json:"x-kubernetes-patch-strategy,omitempty"`
	MergeKey   string                    `json:"x-kubernetes-patch-merge-key,omitempty"`
	MapKeys    []string                  `json:"x-kubernetes-list-map-keys,omitempty"`
	Properties map[string]*schemaNode    `json:"properties,omitempty"`
	Values     *schemaNode               `json:"additionalProperties,omitempty"`
	Items      *schemaNode               `json:"items,omitempty"`
	// Rules keeps what kmt knew of a kind when it wrote the definition, so that reading it back loses nothing.
	Rules *kinds.Kind `json:"x-kmt-rules,omitempty"`

	allOf    []*schemaNode
	listType string
	required []string
	blank    bool // defaults to "", as generators make a field that is required in all but name
	isEnum   bool
	selects  k8s.GroupKind // the kind whose key this is, by its description
}

func (n *schemaNode) isList() bool { return n.Type == "array" || n.Items != nil }

func (n *schemaNode) has(property string) bool { return n.Properties[property] != nil }

// merge makes n a list that patches merge into.
func (n *schemaNode) merge(keys []string) {
	n.Type, n.Strategy, n.MergeKey, n.MapKeys = "array", "merge", "", nil
	if len(keys) > 0 {
		n.MergeKey = keys[0]
	}
	if len(keys) > 1 {
		n.MapKeys = keys
	}
}

// stated returns what kustomize does with the list n as it stands.
func (n *schemaNode) stated() kinds.List {
	switch {
	case !slices.Contains(strings.Split(n.Strategy, ","), "merge"):
		return kinds.List{Replace: true}
	case len(n.MapKeys) > 0:
		return kinds.List{Keys: n.MapKeys}
	case n.MergeKey != "":
		return kinds.List{Keys: []string{n.MergeKey}}
	}
	return kinds.List{}
}

// A parser makes nodes of decoded JSON, and keeps the first fault that it meets.
type parser struct {
	err  error
	refs map[string]manifest.Path // where each was first seen
}

func (p *parser) fail(at manifest.Path, format string, args ...any) {
	if p.err == nil {
		p.err = faultAt(at, format, args...)
	}
}

// field returns the T under key, which may be absent but not of another type.
func field[T any](p *parser, fields manifest.Fields, at manifest.Path, key, what string) T {
	value, ok := fields[key].(T)
	if !ok && fields[key] != nil {
		p.fail(at.Key(key), "expected %s", what)
	}
	return value
}

func (p *parser) node(value any, at manifest.Path) *schemaNode {
	fields, ok := value.(manifest.Fields)
	if _, anything := value.(bool); !ok && !anything && value != nil {
		p.fail(at, "expected a schema")
	}
	text := func(key string) string { return field[string](p, fields, at, key, "a string") }
	n := &schemaNode{
		Type: manifest.Get[string](fields, "type"), Strategy: text(strategyKey), MergeKey: text(mergeKeyKey),
		MapKeys: p.names(fields, at, mapKeysKey), listType: text("x-kubernetes-list-type"),
	}
	for _, name := range manifest.Find[string](fields, nil, "required") {
		n.required = append(n.required, name)
	}
	n.blank, n.isEnum = fields["default"] == "", fields["enum"] != nil
	n.selects = selectedBy(manifest.Get[string](fields, "description"))
	if ref := text("$ref"); ref != "" {
		n.Ref = strings.Replace(ref, "#/components/schemas/", refPrefix, 1)
		if p.refs[n.Ref] == nil {
			p.refs[n.Ref] = at
		}
	}
	if properties := field[manifest.Fields](p, fields, at, "properties", "a mapping"); len(properties) > 0 {
		n.Properties = p.nodes(properties, at.Key("properties"))
	}
	if values, ok := fields["additionalProperties"].(manifest.Fields); ok {
		n.Values = p.node(values, at.Key("additionalProperties"))
	}
	if items := fields["items"]; items != nil {
		n.Items = p.node(items, at.Key("items"))
	}
	for i, part := range field[[]any](p, fields, at, "allOf", "a list") {
		n.allOf = append(n.allOf, p.node(part, at.Key("allOf").Item(i, nil)))
	}
	// OpenAPI v3 wraps a reference in allOf, where kustomize does not look.
	if len(n.allOf) == 1 && n.Ref == "" && n.Properties == nil && n.allOf[0].Ref != "" {
		n.Ref, n.allOf = n.allOf[0].Ref, nil
	}
	n.Kinds = p.kinds(fields, at)
	if rules := field[manifest.Fields](p, fields, at, rulesKey, "a mapping"); rules != nil {
		kind, err := kinds.Decode(rules)
		n.Rules = &kind
		if err != nil {
			p.fail(at.Key(rulesKey), "%v", err)
		}
	}
	return n
}

func (p *parser) nodes(schemas manifest.Fields, at manifest.Path) map[string]*schemaNode {
	nodes := make(map[string]*schemaNode, len(schemas))
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		nodes[name] = p.node(schemas[name], at.Key(name))
	}
	return nodes
}

func (p *parser) names(fields manifest.Fields, at manifest.Path, key string) []string {
	var names []string
	for _, item := range field[[]any](p, fields, at, key, "a list of names") {
		name, ok := item.(string)
		names = append(names, name)
		if !ok {
			p.fail(at.Key(key), "expected a list of names")
		}
	}
	return names
}

// kinds reads the kinds that a definition or an operation stands for.
func (p *parser) kinds(fields manifest.Fields, at manifest.Path) []metav1.GroupVersionKind {
	entries, isList := fields[gvkKey].([]any)
	if !isList && fields[gvkKey] != nil {
		entries = []any{fields[gvkKey]}
	}
	var gvks []metav1.GroupVersionKind
	for _, entry := range entries {
		text := func(key string) string { return manifest.Get[string](entry, key) }
		gvks = append(gvks, metav1.GroupVersionKind{Group: text("group"), Version: text("version"), Kind: text("kind")})
		if text("version") == "" || text("kind") == "" {
			p.fail(at.Key(gvkKey), "each entry needs a version and a kind")
		}
	}
	return gvks
}

// fromSpec converts a schema of kustomize's own.
func (p *parser) fromSpec(s spec.Schema) *schemaNode {
	n := p.node(manifest.Fields(s.Extensions), nil)
	n.Ref, n.selects = s.Ref.String(), selectedBy(s.Description)
	if len(s.Type) > 0 {
		n.Type = s.Type[0]
	}
	n.Properties = make(map[string]*schemaNode, len(s.Properties))
	for name, property := range s.Properties {
		n.Properties[name] = p.fromSpec(property)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		n.Values = p.fromSpec(*s.AdditionalProperties.Schema)
	}
	if s.Items != nil && s.Items.Schema != nil {
		n.Items = p.fromSpec(*s.Items.Schema)
	}
	return n
}
