package schema

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"kmt/internal/testenv"
)

// smallBase is only what custom kinds take from Kubernetes, so that a round takes microseconds.
const smallBase = `definitions:
  io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta:
    properties: {finalizers: {type: array, x-kubernetes-patch-strategy: merge}}
  io.k8s.api.core.v1.Container:
    properties: {name: {type: string}, image: {}, args: {type: array}, command: {}, envFrom: {}, tty: {},
      env: {type: array, x-kubernetes-patch-strategy: merge, x-kubernetes-patch-merge-key: name},
      ports: {type: array, x-kubernetes-patch-strategy: merge, x-kubernetes-list-map-keys: [containerPort, protocol]}}
  io.k8s.api.core.v1.PodSpec:
    properties:
      containers: {items: {$ref: '#/definitions/io.k8s.api.core.v1.Container'},
        x-kubernetes-patch-strategy: merge, x-kubernetes-patch-merge-key: name}
  io.k8s.api.core.v1.PodTemplateSpec:
    properties: {spec: {$ref: '#/definitions/io.k8s.api.core.v1.PodSpec'}}
`

// Any input is refused with its file's name, or else gives files that kustomize loads and that kmt reads back
// unchanged.
func FuzzAdd(f *testing.F) {
	base, err := ReadBase("base.yaml", []byte(smallBase))
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range []string{"examples/rollout/crd.yaml", "schemas/kinds/keda.yaml", "schemas/kinds/knative.yaml"} {
		data, err := os.ReadFile(filepath.Join(testenv.Root(), file))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte(smallBase))
	f.Add(swaggerOf(
		"{properties: {template: TEMPLATE, selector: SELECTOR, roles: {additionalProperties: {items: CONTAINER}}}}"))
	f.Add([]byte(`{"components": {"schemas": {"a": {
  "x-kubernetes-group-version-kind": [{"group": "apps", "version": "v1", "kind": "A"}],
		"properties": {"b": {"allOf": [{"$ref": "#/components/schemas/a"}]}}}}},
		"paths": {"/b": {"get": {"x-kubernetes-group-version-kind": {"group": "a.b", "version": "v1", "kind": "B"}}}}}`))
	const keyed = "{type: array, x-kubernetes-list-map-keys: [a]}"
	f.Add(append(swaggerOf("{}"), "\n   a.b: "+keyed+"\n   a b: "+keyed...))
	f.Add(append(swaggerOf("{}"), "\n  type: array\n  x-kubernetes-patch-strategy: merge"...))
	f.Add([]byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a},
  spec: {group: a.b, names: {kind: A},
    versions: [{name: v1, subresources: {scale: {specReplicasPath: ".spec.a[0]"}}}]}}`))
	f.Add([]byte(
		"images: [{kind: A, path: spec/image}]\nnameReference: [{kind: Secret, fieldSpecs: [{kind: A, path: spec/key}]}]"))

	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := ReadBase("in.yaml", data); err != nil && !strings.HasPrefix(err.Error(), "in.yaml") {
			t.Fatalf("as a base: the error names no file: %v", err)
		}
		set := New(base)
		if _, err := set.Add("in.yaml", data); err != nil {
			if !strings.HasPrefix(err.Error(), "in.yaml") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		set.Summary(true)
		if _, err := set.NewTree().Plan(true); err != nil {
			t.Fatal(err)
		}
		config, err := set.Config().YAML()
		if err == nil {
			_, err = parseConfig(config)
		}
		if err != nil {
			t.Fatalf("%v in\n%s", err, config)
		}
		first, err := set.Swagger()
		if err != nil {
			t.Fatal(err)
		}
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
		if err := openapi.AddSchema(first); err != nil {
			t.Fatalf("kustomize: %v", err)
		}
		again := New(base)
		if _, err := again.Add("out.json", first); err != nil {
			t.Fatalf("%v in\n%s", err, first)
		}
		// A built-in kind is written as its lists alone, so only custom ones come back to the byte.
		for gvk := range set.shapes {
			if isBuiltin(gvk.Group) {
				return
			}
		}
		if second, err := again.Swagger(); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("wrote\n%s\nand read it back as\n%s\n%v", first, second, err)
		}
	})
}
