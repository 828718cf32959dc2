package withschema

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/schema"
	"kmt/internal/testenv"
)

var schemaStride = flag.Int("schema-stride", 30,
	"build every nth directory of the corpus under --schema; 1 builds them all")

func autoSchema(t *testing.T) *schema.Set {
	t.Helper()
	base, err := BuiltinSchema()
	if err != nil {
		t.Fatal(err)
	}
	return schema.New(base).Automatic()
}

func TestSchemaLeavesBuiltinKindsAloneInTheCorpus(t *testing.T) {
	var dirs []string
	for i, dir := range testenv.CorpusBuilds(t) {
		if i%*schemaStride == 0 {
			dirs = append(dirs, dir)
		}
	}
	type options struct {
		set   *schema.Set
		hooks []kustomize.Hook
	}
	builder := kustomize.NewBuilder(len(dirs))
	documents := func(dir, way string, opts options) (all int, builtin []string) {
		result, err := Build(t.Context(), builder, dir, kustomize.Options{LoadAnywhere: true, Hooks: opts.hooks}, opts.set)
		if err != nil {
			t.Errorf("%s, by %s: %v", dir, way, err)
			return 0, nil
		}
		if result.Fallback != "" {
			t.Errorf("%s, by %s: krusty built it, because of %s", dir, way, result.Fallback)
		}
		objects, err := result.Objects()
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range objects {
			if kinds.IsBuiltin(o.GroupVersionKind().Group) {
				builtin = append(builtin, fmt.Sprint(o.Object))
			}
		}
		return len(objects), builtin
	}
	counts, stock := map[string]int{}, map[string][]string{}
	for _, dir := range dirs {
		counts[dir], stock[dir] = documents(dir, "stock kustomize", options{})
	}
	set := autoSchema(t)
	for way, opts := range map[string]options{
		"--schema":            {set: set},
		"the generated files": {hooks: []kustomize.Hook{namingGenerated(t, set)}},
	} {
		compared := 0
		for _, dir := range dirs {
			count, builtin := documents(dir, way, opts)
			if diff := cmp.Diff(stock[dir], builtin); diff != "" || count != counts[dir] {
				t.Errorf("%s, by %s: %d objects became %d; built-in ones (-stock +schema):\n%s", dir, way, counts[dir], count, diff)
			}
			compared += len(builtin)
		}
		t.Logf("%s: compared %d objects in %d builds", way, compared, len(dirs))
		if compared == 0 {
			t.Error("nothing was compared")
		}
	}
}

// namingGenerated has every kustomization name the two files of set's Component.
func namingGenerated(t *testing.T, set *schema.Set) kustomize.Hook {
	swagger, err1 := set.Swagger()
	config, err2 := set.Config().YAML()
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	return func(file *kustfile.File, serve func(string, []byte)) (bool, error) {
		file.OpenAPI = map[string]string{"path": ".openapi.json"}
		serve(".openapi.json", swagger)
		addConfiguration(file, serve, ".configuration.yaml", config)
		return true, nil
	}
}

func TestBuildsWithDifferentSchemasDoNotMeet(t *testing.T) {
	example := filepath.Join(testenv.Root(), "examples", "rollout")
	crd, err := manifest.ReadFile(filepath.Join(example, "crd.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	taught := autoSchema(t)
	if _, err := taught.Add("crd.yaml", crd); err != nil {
		t.Fatal(err)
	}
	// This tree's own schema takes the place of the builtin, unless --schema adds the two up.
	own := t.TempDir()
	for name, text := range map[string]string{
		"schema.json": `{"definitions": {"a": {
			"x-kubernetes-group-version-kind": [{"group": "a.b", "version": "v1", "kind": "A"}]}}}`,
		"pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web}, {name: cache}]}}",
		"kustomization.yaml": "resources: [pod.yaml]\nopenapi: {path: schema.json}\n" +
			"patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, tty: " +
			"true}]}}'}]",
	} {
		if err := os.WriteFile(filepath.Join(own, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	builds := []struct {
		dir       string
		set       *schema.Set
		keepCache bool
	}{
		{filepath.Join(example, "prod"), taught, true},
		{filepath.Join(example, "prod"), nil, false},
		{filepath.Join(example, "prod"), autoSchema(t), false},
		{own, nil, false},
		{own, taught, true},
	}
	var group sync.WaitGroup
	for i, b := range slices.Repeat(builds, 3) {
		check := func() {
			result, err := Build(t.Context(), kustomize.NewBuilder(2), b.dir, kustomize.Options{}, b.set)
			if err != nil {
				t.Error(err)
			} else if got, _ := result.YAML(); strings.Contains(string(got), "cache") != b.keepCache {
				t.Errorf("build %d: want the second container kept: %t, got %s", i, b.keepCache, got)
			}
		}
		if i < len(builds) {
			check() // one after another first, then all at once
		} else {
			group.Go(check)
		}
	}
	group.Wait()
}
