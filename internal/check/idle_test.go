package check_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"kmt/internal/check"
	"kmt/internal/input"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/target"
	"kmt/internal/testenv/randomtree"
	"kmt/internal/validate"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// built returns nil if the build fails.
func built(t *testing.T, dir string) (all []manifest.Fields) {
	result, err := target.Overlay(dir, target.Options{}).Render(t.Context(), kustomize.NewBuilder(2))
	if err != nil {
		return nil
	}
	objects, _ := result.Objects()
	for _, o := range objects {
		all = append(all, o.Object)
	}
	return all
}

// An entry that is said to have no effect can be removed, and the build stays the same.
func TestAnEntryWithNoEffectCanGo(t *testing.T) {
	removed := 0
	for seed := range uint64(400) {
		tree, root := randomtree.New(seed), t.TempDir()
		// Under buildMetadata every entry leaves its mark, and an openapi field makes a build slow.
		if text := tree.String(); tree.LoadAnywhere || strings.Contains(text, "buildMetadata") ||
			strings.Contains(text, "openapi") {
			continue
		}
		for name, text := range tree.Files {
			writeFile(t, filepath.Join(root, name), text)
		}
		dir := filepath.Join(root, tree.Roots[0])
		want := built(t, dir)
		if want == nil {
			continue
		}
		report, err := check.Run(t.Context(), check.Named(new(input.Loader), input.Sources(input.Positional, dir, dir)),
			check.Options{KubeMinor: validate.LatestMinor})
		if err != nil || report.Failures != nil {
			t.Fatalf("seed %d: %v %v", seed, err, report.Failures)
		}
		for _, f := range report.Findings {
			if f.Code != "no-effect" || !kustfile.IsKustomization(f.Pos.File) || len(f.Path) != 2 {
				continue
			}
			data, _ := os.ReadFile(f.Pos.File)
			var k manifest.Fields
			if err := yaml.Unmarshal(data, &k); err != nil {
				t.Fatal(err)
			}
			list, index := f.Path[0].Key, f.Path[1].Index
			entries := manifest.Get[[]any](k, list)
			if entries == nil || hasSeveralDocuments(entries[index], filepath.Dir(f.Pos.File)) {
				continue
			}
			k[list] = slices.Delete(entries, index, index+1)
			edited, _ := yaml.Marshal(k)
			writeFile(t, f.Pos.File, string(edited))
			if diff := cmp.Diff(want, built(t, dir)); diff != "" {
				t.Errorf("seed %d: %v, and yet without it:\n%s", seed, f.Diagnostic, diff)
			}
			writeFile(t, f.Pos.File, string(data))
			removed++
		}
	}
	if removed < 10 {
		t.Errorf("only %d entries had no effect", removed)
	}
}

func hasSeveralDocuments(entry any, dir string) bool {
	own := manifest.Get[string](entry)
	file, _ := os.ReadFile(filepath.Join(dir, own+manifest.Get[string](entry, "path")))
	return strings.Contains(own+manifest.Get[string](entry, "patch")+string(file), "\n---")
}
