package validate

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"kmt/internal/manifest"
)

const widgetSchema = `
type: object
properties:
  spec:
    type: object
    required: [max]
    x-kubernetes-validations: [{rule: self.min <= self.max}]
    properties:
      min: {type: integer, default: 1}
      max: {type: integer, maximum: 10}
      class: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
      size: {type: string, enum: [small, large]}
      tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
      extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func TestCustomSchema(t *testing.T) {
	var props apiextensionsv1.JSONSchemaProps
	if err := yaml.UnmarshalStrict([]byte(widgetSchema), &props); err != nil {
		t.Fatal(err)
	}
	schema, err := NewSchema(&props)
	if err != nil {
		t.Fatal(err)
	}
	widget := func(spec string) *manifest.Object {
		if spec == "" {
			return nil
		}
		return object(t, "apiVersion: example.com/v1, kind: Widget, spec: {"+spec+"}")
	}
	for name, test := range map[string]struct{ old, spec, want string }{
		"valid":                {"", "max: 1, class: a, size: null, extra: {any: 1}", ""},
		"rule":                 {"", "min: 3, max: 2", "spec cel-rule"},
		"rule sees a default":  {"", "max: 0", "spec cel-rule"},
		"missing stops rules":  {"", "min: 1", "spec.max missing-field"},
		"mistyped stops rules": {"", "max: two", "spec.max wrong-type"},
		"too large, and rule":  {"", "min: 12, max: 11", "spec cel-rule, spec.max invalid-value"},
		"enum":                 {"", "max: 1, size: huge", "spec.size invalid-value"},
		"unknown field":        {"", "max: 1, colour: red", "spec.colour unknown-field"},
		"repeat in a set":      {"", "max: 1, tags: [a, a]", "spec.tags[1] invalid-value"},
		"transition rule":      {"max: 1, class: a", "max: 1, class: b", "spec.class cel-rule"},
		"allowed update":       {"max: 1, class: a", "max: 2, class: a", ""},
		"bad value stays":      {"max: 11", "max: 11, min: 2", ""},
		"bad value changes":    {"max: 11", "max: 12", "spec.max invalid-value"},
	} {
		if got := summary(schema.Validate(widget(test.spec), widget(test.old))); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
