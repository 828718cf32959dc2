package check_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kmt/internal/check"
	"kmt/internal/input"
	"kmt/internal/parallel"
	"kmt/internal/validate"
)

// Whatever shape a field has, a build that renames, moves and labels gives findings at lines that exist.
func TestAnyShapeCanBeRenamed(t *testing.T) {
	objects := readFaults(t,
		"base/shop.yaml", "stale-name/route.yaml", "binding-moved/binding.yaml", "foreign-selector/policy.yaml")
	random, files := rand.New(rand.NewPCG(3, 4)), map[string]string{}
	var dirs []string
	for range 150 {
		dir, spoilt := t.TempDir(), random.IntN(len(objects))
		all := filepath.Join(dir, "all.yaml")
		for i, o := range objects {
			if i == spoilt {
				o = spoil(random, o)
			}
			text, err := yaml.Marshal(o.Object)
			if err != nil {
				t.Fatal(err)
			}
			files[all] += "---\n" + string(text)
		}
		files[filepath.Join(dir, "kustomization.yaml")] = "resources: [all.yaml]\nnamespace: eu\nnamePrefix: eu-\n" +
			"labels: [{pairs: {team: a}, includeSelectors: true}]\n" +
			"secretGenerator: [{name: keys, literals: ['url=http://" + password + "@shop.default.svc']}]\n"
		dirs = append(dirs, dir)
	}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	inputs := check.Named(new(input.Loader), input.Sources(input.Positional, dirs...))
	report, err := check.Run(t.Context(), inputs, check.Options{KubeMinor: validate.LatestMinor})
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range report.Failures {
		if _, panicked := errors.AsType[*parallel.Panic](failure.Err); panicked {
			t.Fatalf("%v on\n%s", failure.Err, files[filepath.Join(failure.Input, "all.yaml")])
		}
	}
	found := map[string]int{}
	for _, f := range report.Findings {
		found[string(f.Code)]++
		if f.Pos.Line < 1 || f.Pos.Line > strings.Count(files[f.Pos.File], "\n") || f.Object.Kind == "Secret" {
			t.Fatalf("%+v is at no line, or tells of the value of a Secret", f)
		}
	}
	for _, rule := range []string{"stale-name", "binding-moved", "foreign-selector"} {
		if found[rule] < len(dirs)/4 { // many of the builds fail
			t.Errorf("only %d findings of %s", found[rule], rule)
		}
	}
}
