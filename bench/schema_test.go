package bench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"kmt/internal/testenv"
)

// rolloutTree writes a Rollout, a Deployment and a patch to each, under a kustomization with some more fields.
func rolloutTree(b *testing.B, fields string) string {
	dir, objects, patches := b.TempDir(), "", ""
	for _, kind := range []string{
		"apiVersion: apps/v1\nkind: Deployment", "apiVersion: argoproj.io/v1alpha1\nkind: Rollout",
	} {
		start := "---\n" + kind + "\nmetadata: {name: web}\nspec: {template: {spec: {containers: [{name: web, "
		objects += start + "image: nginx, env: [{name: A, value: a}, {name: B, value: b}]}]}}}\n"
		patches += start + "env: [{name: A, value: c}]}]}}}\n"
	}
	for name, text := range map[string]string{
		"objects.yaml": objects, "patches.yaml": patches,
		"kustomization.yaml": "resources: [objects.yaml]\npatches: [{path: patches.yaml}]\n" + fields,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// jqRecipeTree has the file that the jq recipe makes: the builtin definitions and Argo's, whose names do not overlap.
func jqRecipeTree(b *testing.B, argo, fields string) string {
	var document struct {
		Definitions map[string]any `json:"definitions"`
	}
	data, err := os.ReadFile(argo)
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	if err != nil {
		b.Fatal(err)
	}
	for name, definition := range openapi.Schema().Definitions {
		document.Definitions[name] = definition
	}
	dir := rolloutTree(b, "openapi: {path: openapi.json}\n"+fields)
	data, err = json.MarshalIndent(document, "", "  ")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "openapi.json"), data, 0o666)
	}
	if err != nil {
		b.Fatal(err)
	}
	return dir
}

// BenchmarkSchema times each way of teaching kustomize Argo's schema, beside stock kustomize with the jq recipe's file.
func BenchmarkSchema(b *testing.B) {
	const rounds = 21
	argo := testenv.Corpus(b, "crds/argo-rollouts/rollout_cr_schema.json")
	stock := func(dir string) command { return command{args: []string{testenv.Tool(b, "kustomize"), "build", dir}} }
	// A Component and --schema also do the work of Argo's transformer configuration, so their peer has it too.
	whole := jqRecipeTree(b, argo, "configurations: [transform.yaml]\n")
	transform, err := os.ReadFile(filepath.Join(filepath.Dir(argo), "rollout-transform.yaml"))
	if err == nil {
		err = os.WriteFile(filepath.Join(whole, "transform.yaml"), transform, 0o666)
	}
	if err != nil {
		b.Fatal(err)
	}
	peer := stock(whole)
	b.Run("StockWithFile", func(b *testing.B) {
		dir := rolloutTree(b, "openapi: {path: openapi.json}\n")
		kmt("schema", "merge", argo, "-o", filepath.Join(dir, "openapi.json")).run(b)
		compare(b, rounds, stock(dir), stock(jqRecipeTree(b, argo, "")))
	})
	b.Run("StockWithComponent", func(b *testing.B) {
		dir := rolloutTree(b, "components: [schema]\n")
		kmt("schema", "merge", argo, "--component", filepath.Join(dir, "schema")).run(b)
		compare(b, rounds, stock(dir), peer)
	})
	b.Run("Auto", func(b *testing.B) { compare(b, rounds, kmt("build", "--schema", "auto", rolloutTree(b, "")), peer) })
}
