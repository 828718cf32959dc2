package validate

import (
	"net/url"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"kmt/internal/manifest"
)

// Each verdict is also that of a full implementation, unless the case says why it differs.
func TestJSONSchema(t *testing.T) {
	const (
		either = `{oneOf: [{required: [a]}, {required: [b]}]}`
		union  = `{oneOf: [{properties: {type: {const: disk}, size: {type: integer}}, additionalProperties: false},
			{properties: {type: {const: path}, path: {type: string}}, additionalProperties: false}]}`
		branches = `{if: {properties: {tls: {const: true}}}, then: {required: [key]}, else: {required: [port]}}`
		closed   = `{properties: {a: {}}, patternProperties: {"^x-": {type: string}}, additionalProperties: false}`
	)
	for _, c := range []struct{ schema, spec, want, differs string }{
		{schema: `{type: [string, "null"]}`, spec: `1`, want: "spec: must be a string, not a number; put it in quotes"},
		{schema: `{type: number}`, spec: `1`},
		{schema: `{type: integer}`, spec: `1.5`, want: "spec: must be an integer, not a number"},
		{schema: `{oneOf: [{type: string}, {type: integer}]}`, spec: `[]`,
			want: "spec: must be an integer or a string, not a list"},
		{schema: `{exclusiveMinimum: 0}`, spec: `0`, want: "spec: 0: should be greater than 0"},
		{schema: `{pattern: "^a", maxLength: 3}`, spec: `b`, want: `spec: "b": should match '^a'`},
		{schema: `{pattern: "^a", minimum: 3}`, spec: `{}`},
		{schema: `{enum: [1, 2]}`, spec: `2`},
		{schema: `{enum: [1, 2]}`, spec: `3`, want: "spec: 3: must be one of 1, 2"},
		{schema: `{minItems: 1}`, spec: `[]`, want: "spec: should have at least 1 items"},
		{schema: `{prefixItems: [{type: string}], items: {type: boolean}}`, spec: `[a, true, null]`,
			want: "spec[2]: must be a boolean, not null"},
		{schema: `{properties: {a: false}}`, spec: `{a: 1}`, want: "spec.a: may not be set"},
		{schema: closed, spec: `{a: 1, x-b: c}`},
		{schema: closed, spec: `{x-b: []}`, want: "spec.x-b: must be a string, not a list"},
		{schema: closed, spec: `{other: 1}`, want: "spec.other: unknown field; remove it, or check its indentation"},
		{schema: `{additionalProperties: {type: string}}`, spec: `{a: {}}`, want: "spec.a: must be a string, not a mapping"},
		{schema: `{dependentRequired: {a: [b]}}`, spec: `{a: 1}`, want: "spec.b: required; add it"},
		{schema: `{not: {const: latest}}`, spec: `latest`, want: `spec: "latest": has a form that the schema forbids`},
		{schema: either, spec: `{b: 1}`},
		{schema: either, spec: `{}`, want: "spec: needs one of a, b"},
		{schema: either, spec: `{a: 1, b: 1}`,
			want: "spec: fits more than one of the forms that the schema allows; keep the fields of one"},
		{schema: union, spec: `{type: path, path: []}`, want: "spec.path: must be a string, not a list"},
		{schema: branches, spec: `{tls: true}`, want: "spec.key: required; add it"},
		{schema: branches, spec: `{tls: false}`, want: "spec.port: required; add it"},
		{schema: `{type: object, properties: {next: {$ref: "#/properties/spec"}}}`, spec: `{next: {next: 1}}`,
			want: "spec.next.next: must be a mapping, not a number"},
		{schema: `{$ref: "#name", $defs: {a: {$anchor: name, type: boolean}}}`, spec: `1`,
			want: "spec: must be a boolean, not a number"},
		{schema: `{$ref: "lib/a.json", $defs: {a: {$id: "lib/a.json", $ref: b.json}, b: {$id: "lib/b.json", minimum: 2}}}`,
			spec: `1`, want: "spec: 1: should be greater than or equal to 2"},

		{schema: `{required: [a], properties: {a: {default: 1}}}`, spec: `{}`, differs: "the server fills in defaults"},
		{schema: `{properties: {a: {type: string}}}`, spec: `{a: null}`, differs: "the server drops a null"},
		{schema: `{type: string, format: int-or-string}`, spec: `1`, differs: "Kubernetes has this format"},
		{schema: `{format: date-time}`, spec: `noon`, want: "spec: must be of the form date-time, not a string",
			differs: "the server checks formats"},
		{schema: `{x-kubernetes-preserve-unknown-fields: true, additionalProperties: false}`, spec: `{a: 1}`,
			differs: "the CRD allows it"},
		{schema: `{properties: {a: {}, b: {}}, anyOf: [{properties: {a: {}}, additionalProperties: false}]}`,
			spec: `{a: 1, b: 1}`, differs: "a CRD's choices name only the fields that they restrict"},
		{schema: union, spec: `{type: VARIABLE, size: VARIABLE}`, differs: "a variable may be any value"},
		{schema: `{not: {contains: {const: 1}}}`, spec: `[2]`},
	} {
		t.Run(c.schema+" "+c.spec, func(t *testing.T) {
			decode := func(text string) manifest.Fields {
				value, err := manifest.Chunk{Text: strings.ReplaceAll(text, "\t", " ") + "\n"}.Decode()
				if err != nil {
					t.Fatal(err)
				}
				return value.(manifest.Fields)
			}
			document := decode(`{properties: {spec: ` + c.schema + `}}`)
			object := decode(`{apiVersion: a.example/v1, kind: A, metadata: {name: a}, spec: ` + c.spec + `}`)
			address := &url.URL{Scheme: "file", Path: "/a.json"}
			schema, err := ReadJSONSchema(address, func(_, _ *url.URL) (any, error) { return document, nil })
			if err != nil {
				t.Fatal(err)
			}
			faults, err := schema.Validate(manifest.New(object), func(text string) bool { return text == "VARIABLE" })
			var got []string
			for _, f := range faults {
				got = append(got, f.Path.String()+": "+f.Message)
			}
			if strings.Join(got, "\n") != c.want || err != nil {
				t.Errorf("got %q (%v), want %q", got, err, c.want)
			}

			oracle := jsonschema.NewCompiler()
			if err := oracle.AddResource(address.String(), document); err != nil {
				t.Fatal(err)
			}
			verdict := oracle.MustCompile(address.String()).Validate(object)
			if agrees := (verdict == nil) == (got == nil); agrees != (c.differs == "") {
				t.Errorf("the oracle says %v", verdict)
			}
		})
	}
}
