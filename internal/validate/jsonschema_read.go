package validate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"kmt/internal/manifest"
)

// maxSchemaFiles bounds the documents that one schema may lead to.
const maxSchemaFiles = 200

// A SchemaLoader returns the decoded document at a URL. from is that of the document that refers to it, or nil.
type SchemaLoader func(from, address *url.URL) (any, error)

// A SchemaError is a fault in a document of a JSON Schema. It quotes no value, as the document may be any file.
type SchemaError struct {
	Document *url.URL
	Err      error
}

func (e *SchemaError) Error() string { return e.Err.Error() }

// ReadJSONSchema prepares the schema at a URL, and all that it refers to. It takes drafts 4 to 2020-12.
func ReadJSONSchema(address *url.URL, load SchemaLoader) (*JSONSchema, error) {
	r := &schemaReader{load: load, named: map[string]schemaText{}, read: map[string]*JSONSchema{}}
	schema := r.follow(nil, address)
	return schema, r.err
}

type schemaReader struct {
	load  SchemaLoader
	files int
	// named has each document, and each part with an $id or an anchor. read has what each $ref led to. Both go by URL.
	named map[string]schemaText
	read  map[string]*JSONSchema
	err   error // the first
}

// A schemaText is a part of a document. A $ref around it is relative to base.
type schemaText struct {
	value          any
	document, base *url.URL
	// restricts is set below a choice that only restricts the fields which are declared beside it.
	restricts bool
}

func (t schemaText) with(value any) schemaText {
	t.value = value
	return t
}

// id returns the URL that the text gives itself, or nil.
func (t schemaText) id() *url.URL {
	text := cmp.Or(manifest.Get[string](t.value, "$id"), manifest.Get[string](t.value, "id"))
	if id, err := t.base.Parse(text); text != "" && err == nil {
		return id
	}
	return nil
}

func (t schemaText) inside() schemaText {
	t.base = cmp.Or(t.id(), t.base)
	return t
}

func withFragment(address *url.URL, fragment string) *url.URL {
	copied := *address
	copied.Fragment, copied.RawFragment = fragment, ""
	return &copied
}

func (r *schemaReader) fail(document *url.URL, err error) {
	r.err = cmp.Or(r.err, error(&SchemaError{document, err}))
}

// index records the parts of a text that have a URL of their own.
func (r *schemaReader) index(t schemaText) {
	name := func(address *url.URL) {
		if _, isTaken := r.named[address.String()]; !isTaken {
			r.named[address.String()] = t
		}
	}
	inside, fields := t.inside(), manifest.Get[manifest.Fields](t.value)
	if id := t.id(); id != nil {
		name(id)
	}
	if anchor := manifest.Get[string](fields, "$anchor"); anchor != "" {
		name(withFragment(inside.base, anchor))
	}
	for _, item := range manifest.Get[[]any](t.value) {
		r.index(inside.with(item))
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		r.index(inside.with(fields[key]))
	}
}

// follow returns the schema at a URL that the document from refers to.
func (r *schemaReader) follow(from, address *url.URL) *JSONSchema {
	if known := r.read[address.String()]; known != nil || r.err != nil {
		return known
	}
	schema, document := &JSONSchema{}, withFragment(address, "")
	r.read[address.String()] = schema
	if _, isLoaded := r.named[document.String()]; !isLoaded {
		r.add(from, document)
	}
	text, isNamed := r.named[address.String()]
	if whole := r.named[document.String()]; !isNamed && r.err == nil {
		text = whole.inside().with(nil)
		if pointer, err := jsonpointer.New(address.Fragment); err == nil {
			text.value, _, _ = pointer.Get(whole.value) // nil stands for any failure
		}
		if text.value == nil {
			r.fail(whole.document, fmt.Errorf("it has no #%s", address.Fragment))
		}
	}
	if r.err == nil {
		*schema = *r.schema(text)
	}
	return schema
}

func (r *schemaReader) add(from, document *url.URL) {
	r.files++
	if r.files > maxSchemaFiles {
		r.fail(from, fmt.Errorf("it leads to more than the limit of %d files", maxSchemaFiles))
		return
	}
	value, err := r.load(from, document)
	if err != nil {
		r.err = err
		return
	}
	if manifest.Get[string](value, "apiVersion") != "" {
		r.fail(document, errors.New("it is a manifest; give a CRD with --crds"))
	}
	text := schemaText{value: value, document: document, base: document}
	r.named[document.String()] = text
	r.index(text)
}

// keyword returns the value of one, which must be a T if it is there.
func keyword[T any](r *schemaReader, t schemaText, key string) T {
	value := manifest.Get[any](t.value, key)
	typed, fits := value.(T)
	if value != nil && !fits {
		r.fail(t.document, fmt.Errorf("the keyword %s has a value of the wrong type", key))
	}
	return typed
}

func (r *schemaReader) optional(t schemaText, key string) *JSONSchema {
	if value := manifest.Get[any](t.value, key); value != nil {
		return r.schema(t.with(value))
	}
	return nil
}

func (r *schemaReader) list(t schemaText, key string) (schemas []*JSONSchema) {
	for _, item := range keyword[[]any](r, t, key) {
		schemas = append(schemas, r.schema(t.with(item)))
	}
	return schemas
}

// mapping takes a list of names in the place of a schema, as dependencies has, for one that requires them.
func (r *schemaReader) mapping(t schemaText, keys ...string) map[string]*JSONSchema {
	schemas := map[string]*JSONSchema{}
	for _, key := range keys {
		fields := keyword[manifest.Fields](r, t, key)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if names, isList := fields[name].([]any); isList {
				schemas[name] = &JSONSchema{required: texts(names)}
			} else {
				schemas[name] = r.schema(t.with(fields[name]))
			}
		}
	}
	return schemas
}

// texts returns a string, or those of a list.
func texts(value any) (all []string) {
	for _, text := range manifest.Find[string](manifest.Fields{"value": value}, nil, "value") {
		all = append(all, text)
	}
	return all
}

func (r *schemaReader) schema(t schemaText) *JSONSchema {
	fields, isMapping := t.value.(manifest.Fields)
	if allows, isBool := t.value.(bool); !isMapping {
		if !isBool {
			r.fail(t.document, errors.New("a schema must be a mapping"))
		}
		return &JSONSchema{forbids: !allows}
	}
	t = t.inside()
	s := &JSONSchema{
		types: r.types(t), required: texts(fields["required"]), hasDefault: fields["default"] != nil,
		isResource: fields["x-kubernetes-embedded-resource"] == true,
		isPartial:  slices.ContainsFunc(uncheckedKeywords, func(key string) bool { return fields[key] != nil }),
	}
	r.readValues(s, t)
	r.readChildren(s, t)
	t.restricts = t.restricts || len(s.properties) > 0
	s.allOf, s.anyOf, s.oneOf = r.list(t, "allOf"), r.list(t, "anyOf"), r.list(t, "oneOf")
	s.not, s.when = r.optional(t, "not"), r.optional(t, "if")
	s.then, s.otherwise = r.optional(t, "then"), r.optional(t, "else")
	s.dependents = r.mapping(t, "dependencies", "dependentRequired", "dependentSchemas")
	if ref := keyword[string](r, t, "$ref"); ref != "" {
		if address, err := withFragment(t.base, "").Parse(ref); err != nil {
			r.fail(t.document, errors.New("a $ref is not a URL"))
		} else {
			s.allOf = append(s.allOf, r.follow(t.document, address))
		}
	}
	return s
}

var uncheckedKeywords = []string{
	"contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef",
}

func (r *schemaReader) types(t schemaText) []string {
	fields := manifest.Get[manifest.Fields](t.value)
	types := texts(fields["type"])
	if fields["x-kubernetes-int-or-string"] == true || fields["format"] == "int-or-string" {
		types = []string{"integer", "string"}
	}
	for _, name := range types {
		if !slices.Contains(strings.Fields("array boolean integer null number object string"), name) {
			r.fail(t.document, errors.New("the keyword type names no type of JSON"))
		}
	}
	if types != nil && fields["nullable"] == true {
		types = append(types, "null")
	}
	return types
}

func (r *schemaReader) readChildren(s *JSONSchema, t schemaText) {
	fields := manifest.Get[manifest.Fields](t.value)
	s.properties, s.otherFields = r.mapping(t, "properties"), r.optional(t, "additionalProperties")
	for text, schema := range r.mapping(t, "patternProperties") {
		if pattern, err := regexp.Compile(text); err == nil {
			s.patterns = append(s.patterns, patternSchema{pattern, schema})
		} else {
			s.otherFields, s.isPartial = nil, true
		}
	}
	// The scripts that make catalogues from CRDs close every mapping, even those that the API server leaves open.
	isOpen := fields["x-kubernetes-preserve-unknown-fields"] == true || t.restricts && s.types == nil
	if isOpen && s.otherFields != nil && s.otherFields.forbids {
		s.otherFields, s.isPartial = nil, true
	}
	if _, isTuple := fields["items"].([]any); isTuple {
		s.firstItems, s.otherItems = r.list(t, "items"), r.optional(t, "additionalItems")
	} else {
		s.firstItems, s.otherItems = r.list(t, "prefixItems"), r.optional(t, "items")
	}
}

// readValues takes the keywords that need no other schema, which the API server's validator then applies.
func (r *schemaReader) readValues(s *JSONSchema, t schemaText) {
	fields := manifest.Get[manifest.Fields](t.value)
	number := func(key string) *float64 {
		switch value := fields[key].(type) {
		case int64:
			return new(float64(value))
		case float64:
			return &value
		}
		keyword[bool](r, t, key) // as draft 4 has for exclusiveMinimum; any other type is a fault
		return nil
	}
	count := func(key string) *int64 {
		if value := number(key); value != nil {
			return new(int64(*value))
		}
		return nil
	}
	// In draft 4, the exclusive keyword is a boolean beside the other.
	bound := func(inclusive, exclusive string) (*float64, bool) {
		return cmp.Or(number(exclusive), number(inclusive)), number(exclusive) != nil || fields[exclusive] == true
	}
	s.values = spec.SchemaProps{
		Enum: keyword[[]any](r, t, "enum"), Pattern: keyword[string](r, t, "pattern"),
		Format: keyword[string](r, t, "format"), MultipleOf: number("multipleOf"), UniqueItems: fields["uniqueItems"] == true,
		MinLength: count("minLength"), MaxLength: count("maxLength"), MinItems: count("minItems"),
		MaxItems: count("maxItems"), MinProperties: count("minProperties"), MaxProperties: count("maxProperties"),
	}
	s.values.Minimum, s.values.ExclusiveMinimum = bound("minimum", "exclusiveMinimum")
	s.values.Maximum, s.values.ExclusiveMaximum = bound("maximum", "exclusiveMaximum")
	if value, isConstant := fields["const"]; isConstant {
		s.values.Enum = []any{value}
	}
	if _, err := regexp.Compile(s.values.Pattern); err != nil { // Go has no lookahead
		s.values.Pattern, s.isPartial = "", true
	}
}
