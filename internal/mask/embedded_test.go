package mask

import (
	"testing"

	"kmt/internal/manifest"
)

func TestEmbedsSecret(t *testing.T) {
	for spec, want := range map[string]bool{
		`{patches: [{patch: "kind: Secret\ndata:\n  a: Yg=="}]}`:                                     true,
		`{patches: [{patch: '{"kind": "Secret", "data": {"a": "Yg=="}}'}]}`:                          true,
		`{patches: [{target: {kind: Secret}, patch: "kind: Any\ndata:\n  a: Yg=="}]}`:                true,
		`{patches: [{target: {name: db}, patch: "- {op: add, path: /data/a, value: Yg==}"}]}`:        true,
		`{patchesJson6902: [{target: {kind: Secret}, patch: [{path: /data/a, value: Yg==}]}]}`:       true,
		`{resources: [{kind: Secret, data: {a: Yg==}}]}`:                                             true,
		`{values: {extra: "stringData:\n  a: b"}}`:                                                   true,
		`{patches: [{target: {kind: ConfigMap}, patch: "- {op: add, path: /data/a, value: b}"}]}`:    false,
		`{patches: [{target: {kind: ExternalSecret}, patch: "spec:\n  data: []"}]}`:                  false,
		`{patches: [{target: {kind: Secret}, patch: "metadata:\n  labels: {a: b}"}]}`:                false,
		`{patches: [{patch: "metadata: {name: a}\nspec: {valuesFrom: [{kind: Secret, name: b}]}"}]}`: false,
		`{postBuild: {substituteFrom: [{kind: Secret, name: a}]}}`:                                   false,
	} {
		docs, err := manifest.Parse("", []byte("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n"+
			"metadata: {name: a}\nspec: "+spec))
		if err != nil {
			t.Fatal(err)
		}
		if got := EmbedsSecret(docs[0].Object); got != want {
			t.Errorf("%s: got %t", spec, got)
		}
	}
}
