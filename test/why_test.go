package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/tools/txtar"

	"kmt/internal/testenv"
)

// TestWhyJSONFitsItsSchema asks about the trees of the scripts, which between them have every key of the format.
func TestWhyJSONFitsItsSchema(t *testing.T) {
	t.Parallel()
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(), "schemas", "why.schema.json"))
	must(t, err)
	var all strings.Builder
	for script, questions := range map[string][]string{
		"steps":   {"prod Deployment/shop", "prod ConfigMap/settings"},
		"removed": {"prod Pod/shop", "prod ConfigMap/deleted", "prod ConfigMap/local"},
		"secrets": {". Pod/shop", ". Secret/env"},
		"sources": {"chart ConfigMap/settings"},
	} {
		archive, err := txtar.ParseFile(filepath.Join(testenv.Root(), "testdata", "script", "why", script+".txtar"))
		must(t, err)
		files, err := txtar.FS(archive)
		must(t, err)
		dir := t.TempDir()
		must(t, os.CopyFS(dir, files))
		for _, question := range questions {
			path, object, _ := strings.Cut(question, " ")
			out := run(t, "", kmtPath, "why", filepath.Join(dir, path), object, "-o", "json",
				"--enable-helm", "--helm-command", testenv.Tool(t, "helm"))
			document, err := jsonschema.UnmarshalJSON(strings.NewReader(out.stdout))
			if err != nil {
				t.Fatalf("%s: %v\n%s", question, err, out.stderr)
			}
			must(t, schema.Validate(document))
			all.WriteString(out.stdout)
		}
	}
	for _, key := range []string{"removed", "old", "masked", "template", "from", "severity"} {
		if !strings.Contains(all.String(), `"`+key+`":`) {
			t.Errorf("no answer has the key %s", key)
		}
	}
}
