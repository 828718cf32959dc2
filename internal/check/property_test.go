package check_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kmt/internal/check"
	"kmt/internal/input"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
	"kmt/internal/testenv"
	"kmt/internal/validate"
)

// readFaults returns the objects in some files of examples/faults.
func readFaults(t *testing.T, names ...string) (objects []*manifest.Object) {
	for _, name := range names {
		data, err := manifest.ReadFile(filepath.Join(testenv.Root(), "examples", "faults", name))
		if err != nil {
			t.Fatal(err)
		}
		docs, err := manifest.Parse(name, data)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, manifest.Objects(docs)...)
	}
	return objects
}

// examples returns the objects of examples/faults that are built-in kinds or have a CRD, and a Secret.
func examples(t *testing.T) []*manifest.Object {
	objects := readFaults(t, "base/shop.yaml", "crds/pool.yaml", "crds/worker.yaml", "cel-rule/pool.yaml",
		"list-replaced/worker.yaml", "missing-field/backup.yaml")
	return append(objects, manifest.New(manifest.Fields{
		"apiVersion": "v1", "kind": "Secret", "metadata": manifest.Fields{"name": "keys"},
		"type": "kubernetes.io/dockerconfigjson",
		"data": manifest.Fields{"a": "YQ=="}, "stringData": manifest.Fields{".dockerconfigjson": "{}"}, "immutable": true,
	}))
}

const password = "hunter2"

// spoil returns a copy of o in which one field, outside those that identify it, has a value of any shape.
func spoil(random *rand.Rand, o *manifest.Object) *manifest.Object {
	values := []any{
		nil, true, int64(-1), int64(1) << 40, 0.5, "", password, []any{}, []any{nil}, []any{password}, []any{[]any{}},
		[]any{manifest.Fields{}}, manifest.Fields{}, manifest.Fields{"a": password}, manifest.Fields{"$patch": "replace"},
	}
	o = o.Clone()
	var edits []func(any)
	manifest.Walk(o.Object, nil, func(at manifest.Path, value any) bool {
		fields := manifest.Get[manifest.Fields](value)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if !slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata.name"}, at.Key(key).String()) {
				edits = append(edits, func(value any) { fields[key] = value })
			}
		}
		return true
	})
	edits[random.IntN(len(edits))](values[random.IntN(len(values))])
	return o
}

// Whatever shape a field has, in a file or a patch, a finding is at a line that exists and quotes no Secret.
func TestAnyShapeGivesAFindingAtARealLine(t *testing.T) {
	objects, random := examples(t), rand.New(rand.NewPCG(1, 2))
	opts := check.Options{KubeMinor: validate.LatestMinor, CRDs: objects}
	root, found := t.TempDir(), 0
	for range 400 {
		o := objects[random.IntN(len(objects))]
		files := map[string][]byte{
			filepath.Join(root, "kustomization.yaml"): []byte("resources: [o.yaml]\npatches: [{path: p.yaml}]\n"),
		}
		for _, name := range []string{"o.yaml", "p.yaml"} {
			text, err := yaml.Marshal(spoil(random, o).Object)
			if err != nil {
				t.Fatal(err)
			}
			files[filepath.Join(root, name)] = text
		}
		for name, text := range files {
			if err := os.WriteFile(name, text, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		// A single build parses the builtin schema anew, which is slow. Two share it.
		sources := input.Sources(input.Positional, filepath.Join(root, "o.yaml"), root, root)
		report, err := check.Run(t.Context(), check.Named(new(input.Loader), sources), opts)
		if err != nil {
			t.Fatal(err)
		}
		findings := report.Findings
		for _, f := range findings {
			if f.Pos.Line < 1 || f.Pos.Line > strings.Count(string(files[f.Pos.File]), "\n") {
				t.Fatalf("%+v is at no line of\n%s", f, files)
			}
		}
		if said := fmt.Sprint(findings, report.Failures); o.GetKind() == "Secret" && strings.Contains(said, password) {
			t.Fatalf("%s quotes a Secret of\n%s", said, files)
		}
		for _, failure := range report.Failures {
			if _, panicked := errors.AsType[*parallel.Panic](failure.Err); panicked {
				t.Fatalf("%v on\n%s", failure.Err, files)
			}
		}
		found += len(findings)
	}
	if found < 400 {
		t.Errorf("only %d findings", found)
	}
}
