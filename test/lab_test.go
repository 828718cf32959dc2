package test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"kmt/internal/testenv"
)

// A lab is a namespace of its own on the shared server.
type lab struct {
	namespace, kubeconfig, kubectlPath, cache string
	schema                                    *jsonschema.Schema
}

// A failer is a test of package testing or of rapid.
type failer interface{ Fatalf(string, ...any) }

func newLab(t *testing.T) *lab {
	t.Helper()
	l := &lab{kubectlPath: testenv.Tool(t, "kubectl"), cache: t.TempDir()}
	var err error
	l.namespace, l.kubeconfig, err = newNamespace(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	l.schema, err = jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(), "schemas", "diff.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// kubectl runs kubectl, which must succeed, and returns its output.
func (l *lab) kubectl(t failer, stdin string, args ...string) string {
	out := l.tryKubectl(t, stdin, args...)
	if out.code != 0 {
		t.Fatalf("kubectl %s: %s", args, out.stderr)
	}
	return out.stdout
}

func (l *lab) tryKubectl(t failer, stdin string, args ...string) outcome {
	return run(t, stdin, l.kubectlPath, append([]string{"--kubeconfig", l.kubeconfig, "--cache-dir", l.cache}, args...)...)
}

// A diffResult is the part of kmt diff's JSON that tests look at.
type diffResult struct {
	outcome
	Counts  map[string]int
	Objects []struct {
		Action, Name, OldName, Diff, Error string
		Fields, Restarts                   []string
	}
}

// diff runs kmt diff on a stream of manifests, and checks what it prints against the published schema.
func (l *lab) diff(t failer, manifests string, args ...string) diffResult {
	result := diffResult{outcome: run(t, manifests, kmtPath,
		append([]string{"diff", "-", "-o", "json", "--kubeconfig", l.kubeconfig}, args...)...)}
	if result.stdout == "" {
		return result
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(result.stdout))
	if err == nil {
		err = l.schema.Validate(document)
	}
	if err == nil {
		err = json.Unmarshal([]byte(result.stdout), &result)
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, result.stdout)
	}
	return result
}

// configMaps returns count ConfigMaps, of which the last has the given value.
func configMaps(count int, last string) string {
	var b strings.Builder
	for i := range count {
		value := "same"
		if i == count-1 {
			value = last
		}
		fmt.Fprintf(&b, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c-%04d}, data: {k: %s}}\n", i, value)
	}
	return b.String()
}
