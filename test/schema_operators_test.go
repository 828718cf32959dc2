package test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

var oldOrNew = regexp.MustCompile(`«([^|]*)\|([^»]*)»`)

func TestTenOperatorsBuildAsMeant(t *testing.T) {
	t.Parallel()
	crds, dir := testenv.Corpus(t, "operators"), t.TempDir()
	archive, err := txtar.ParseFile(filepath.Join(testenv.Root(), "testdata", "operators.txtar"))
	must(t, err)
	var meant string
	for _, file := range archive.Files {
		path := filepath.Join(dir, file.Name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, oldOrNew.ReplaceAll(file.Data, []byte("$1")), 0o666))
		meant = oldOrNew.ReplaceAllString(string(file.Data), "$2") // the objects come last
	}
	prod := filepath.Join(dir, "prod")
	built := run(t, "", kmtPath, "build", prod, "--schema", crds, "--merge-lists")
	if built.stderr != "" {
		t.Fatal(built.stderr)
	}
	got := byID(t, built.stdout)
	maps.DeleteFunc(got, func(_ string, o manifest.Fields) bool {
		word, isGenerated := map[any]string{"ConfigMap": "SETTINGS", "Secret": "LOGIN"}[o["kind"]]
		if isGenerated {
			meant = strings.ReplaceAll(meant, word, manifest.Get[string](o, "metadata", "name"))
		}
		return isGenerated
	})
	if diff := cmp.Diff(byID(t, meant), got); diff != "" {
		t.Errorf("(-meant +built):\n%s", diff)
	}
	files, err := filepath.Glob(filepath.Join(crds, "*.yaml"))
	must(t, err)
	accept, _ := serverWith(t, testenv.Tool(t, "kubectl"), files)
	accept(t, built.stdout)
	if found := checkJSON(t, "", prod, "--schema", crds, "--merge-lists").Findings; len(found) > 0 {
		t.Errorf("check finds fault with it: %v", found)
	}

	// Each of the ten patches loses something to stock kustomize, and all but three do under --schema alone.
	for want, flags := range map[int][]string{10: nil, 7: {"--schema", crds}} {
		warnings := run(t, "", kmtPath, append([]string{"build", prod}, flags...)...).stderr
		found := run(t, "", kmtPath, append([]string{"check", prod}, flags...)...).stdout
		for _, text := range []string{warnings, found} {
			if strings.Count(text, "the patch replaced this list") != want {
				t.Errorf("with %q, want %d lists that lose something:\n%s", flags, want, text)
			}
		}
	}
}
