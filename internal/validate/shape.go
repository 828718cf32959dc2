package validate

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kmt/internal/manifest"
	"kmt/internal/suggest"
)

// conform compares n with the Go type that the server decodes it into, and applies the rules of each type met.
// Decoding would do the first, but stops at one fault, and names no list index.
func (c *ruleSet) conform(n node, t reflect.Type, withRules bool) {
	if n.value == nil {
		return
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if c.fits(n, t, withRules) && withRules {
		c.apply(n, t)
	}
}

func (c *ruleSet) fits(n node, t reflect.Type, withRules bool) bool {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return n.decodes(t)
	}
	switch kind := t.Kind(); {
	case kind == reflect.Struct:
		known := c.fieldsOf(t)
		for key := range n.fields() {
			if fieldType, ok := known[key]; ok {
				// The server decodes a status, and then throws it away.
				c.conform(n.at(key), fieldType, withRules && key != "status")
			} else {
				n.at(key).unknown(slices.Collect(maps.Keys(known)))
			}
		}
		return expect[manifest.Fields](n, "a mapping")
	case kind == reflect.Map:
		for key := range n.fields() {
			c.conform(n.at(key), t.Elem(), withRules)
		}
		return expect[manifest.Fields](n, "a mapping")
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		if _, err := base64.StdEncoding.DecodeString(n.text()); err != nil {
			n.invalid("is not base64; encode it")
		}
		return n.list() != nil || expect[string](n, "a string")
	case kind == reflect.Slice:
		for i := range n.list() {
			item := n.item(i)
			if item.value == nil && t.Elem().Kind() == reflect.Struct {
				item.value = manifest.Fields{}
			}
			c.conform(item, t.Elem(), withRules)
		}
		return expect[[]any](n, "a list")
	case kind == reflect.String:
		return expect[string](n, "a string")
	case kind == reflect.Bool:
		return expect[bool](n, "a boolean")
	case kind == reflect.Int32 || kind == reflect.Int64 || kind == reflect.Int:
		if t.OverflowInt(n.number()) {
			n.fault(WrongType, "%sdoes not fit in %d bits", n.quoted(), t.Bits())
		}
		return expect[int64](n, "an integer")
	case kind == reflect.Float64:
		_, whole := n.value.(int64)
		return whole || expect[float64](n, "a number")
	}
	return true
}

// jsonFields returns the fields of a struct by their JSON names, with those of inlined structs.
func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(fields, jsonFields(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	return fields
}

// decodes checks a value whose type reads its own JSON.
func (n node) decodes(t reflect.Type) bool {
	target := reflect.New(t).Interface()
	data, err := json.Marshal(n.value)
	if err == nil {
		err = target.(json.Unmarshaler).UnmarshalJSON(data)
	}
	if err == nil {
		return true
	}
	switch target.(type) {
	case *resource.Quantity:
		n.invalid("%smust be a quantity, such as 250m, 2 or 512Mi", n.quoted())
	case *intstr.IntOrString:
		n.mistyped("an integer or a string")
	case *metav1.Time, *metav1.MicroTime:
		n.invalid("%smust be a time, such as 2006-01-02T15:04:05Z", n.quoted())
	default:
		n.fault(WrongType, "%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return false
}

func expect[T any](n node, wanted string) bool {
	_, ok := n.value.(T)
	if !ok {
		n.mistyped(wanted)
	}
	return ok
}

func (n node) mistyped(wanted string) {
	found, advice := "null", ""
	switch n.value.(type) {
	case manifest.Fields:
		found = "a mapping"
	case []any:
		found = "a list"
	case string:
		found = "a string"
		var unquoted any
		if json.Unmarshal([]byte(n.text()), &unquoted) == nil &&
			slices.Contains([]string{"an integer", "a number", "a boolean"}, wanted) {
			advice = "; remove the quotes"
		}
	case bool:
		found = "a boolean"
	case int64, float64:
		found = "a number"
	}
	if wanted == "a string" && (found == "a boolean" || found == "a number") {
		advice = "; put it in quotes"
	}
	n.fault(WrongType, "must be %s, not %s%s", wanted, found, advice)
}

// typeName words an OpenAPI type or format as mistyped does a Go type.
func typeName(openAPI string) string {
	switch openAPI {
	case "object":
		return "a mapping"
	case "array":
		return "a list"
	case "integer", "int32", "int64":
		return "an integer"
	case "integer,string":
		return "an integer or a string"
	case "string", "number", "boolean":
		return "a " + openAPI
	}
	return "of the form " + openAPI
}

func (n node) unknown(known []string) {
	fault := Fault{Path: n.path, Code: UnknownField, Message: "unknown field; remove it, or check its indentation"}
	fault.meant = suggest.Closest(n.path[len(n.path)-1].Key, known)
	if fault.meant != "" {
		fault.Message = fmt.Sprintf("unknown field (did you mean %q?)", fault.meant)
	}
	n.faults = append(n.faults, fault)
}

// Decode reads a decoded document into a T, and passes over unknown fields. It returns the first wrong type.
func Decode[T any](document any, into *T) *Fault {
	data, _ := json.Marshal(document) // it has only JSON's types
	if utiljson.Unmarshal(data, into) == nil {
		return nil
	}
	for _, fault := range Shape[T](document) {
		if fault.Code == WrongType {
			return &fault
		}
	}
	return &Fault{Code: WrongType, Message: "a field has the wrong type"}
}
