package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kmt/internal/testenv"
)

// requireAllLikeKustomize compares each file of kmt build --all with a run of kustomize, and returns how many
// there were.
func requireAllLikeKustomize(t *testing.T, dir string) int {
	kustomize, out := testenv.Tool(t, "kustomize"), t.TempDir()
	if got := run(t, "", kmtPath, "build", "--all", dir, "-o", out); got.code != 0 {
		t.Fatal(got.stderr)
	}
	listed := run(t, "", "sh", "-c", `cd "$1" && "$0" list`, kmtPath, dir).stdout
	for root := range strings.Lines(listed) {
		root = strings.TrimSuffix(root, "\n")
		got, err := os.ReadFile(filepath.Join(out, root+".yaml"))
		if want := run(t, "", kustomize, "build", filepath.Join(dir, root)); err != nil || string(got) != want.stdout {
			t.Errorf("%s: %v: got\n%s\nbut kustomize gives\n%s%s", root, err, got, want.stdout, want.stderr)
		}
	}
	return strings.Count(listed, "\n")
}

func TestBuildAllOnARealRepository(t *testing.T) {
	t.Parallel()
	if n := requireAllLikeKustomize(t, testenv.Corpus(t, "corpus/gitops-catalog")); n < 300 {
		t.Errorf("only %d roots were found", n)
	}
}

// The engine's schema is a global. Each of these patches merges under one schema and replaces under the others.
func TestBuildAllKeepsSchemasApart(t *testing.T) {
	t.Parallel()
	const (
		kinds  = "Deployment Apple Pear"
		schema = `{"definitions": {"x.KIND": {
			"x-kubernetes-group-version-kind": [{"group": "apps", "version": "v1", "kind": "KIND"}],
			"properties": {"spec": {"properties": {"template": {"properties": {"spec": {"properties": {"containers":
			{"type": "array", "items": {"type": "object"},
			"x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"}}}}}}}}}}}`
	)
	objects := func(container string) (text string) {
		for kind := range strings.FieldsSeq(kinds) {
			text += fmt.Sprintf("---\n{apiVersion: apps/v1, kind: %s, metadata: {name: x}, spec: {template: {spec: "+
				"{containers: [{name: %s}]}}}}\n", kind, container)
		}
		return text
	}
	c := checkout{t: t, dir: t.TempDir()}
	for i := range 18 {
		dir, kind := fmt.Sprintf("%02d/", i), strings.Fields(kinds)[i%3]
		kustomization := "resources: [objects.yaml]\npatches: [{path: patch.yaml}]\n"
		if kind != "Deployment" {
			kustomization += "openapi: {path: schema.json}\n"
		}
		c.write(dir+"kustomization.yaml", kustomization, dir+"objects.yaml", objects("first"), dir+"patch.yaml",
			objects("second"),
			dir+"schema.json", strings.ReplaceAll(schema, "KIND", kind))
	}
	if n := requireAllLikeKustomize(t, c.dir); n != 18 {
		t.Errorf("%d roots were found", n)
	}
	outputs := map[string]bool{}
	for _, dir := range []string{"00", "01", "02"} {
		outputs[run(t, "", kmtPath, "build", filepath.Join(c.dir, dir)).stdout] = true
	}
	if len(outputs) != 3 {
		t.Error("the three schemas do not give three results, so a mix-up would not show")
	}
}
