package test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kmt/internal/testenv"
)

// layers is the flow of docs/architecture.md. A package may import only those of earlier lines.
var layers = []string{
	"children escape memo parallel suggest testenv",
	"manifest",
	"mask",
	"atomicfile git kinds kustfile",
	"cluster order realname repo schema validate",
	"build predict",
	"check diff input",
	"report",
	"review",
	"cli",
}

// reserved names the only packages that may use a library or a standard stream.
var reserved = map[string]string{
	"github.com/spf13/cobra":              "cli",
	"github.com/spf13/pflag":              "cli",
	"k8s.io/client-go/kubernetes/scheme":  "", // see kinds.Types
	"k8s.io/client-go/util/workqueue":     "parallel",
	"k8s.io/client-go/rest":               "cluster testenv",
	"sigs.k8s.io/kustomize/api/krusty":    "build cli", // cli for the values of --reorder
	"sigs.k8s.io/kustomize/kyaml/openapi": "build",
	"os.Stdin":                            "cli",
	"os.Stdout":                           "cli",
	"os.Stderr":                           "cli testenv",
}

func TestImportsFollowTheFlow(t *testing.T) {
	layerOf := func(name string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), name) })
	}
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "internal", "*", "*.go"))
	if len(paths) == 0 {
		t.Fatal("no source files were found")
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		user := file.Name.Name
		if layerOf(user) < 0 {
			t.Errorf("%s has no place in the layers", user)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			var used string
			switch node := node.(type) {
			case *ast.ImportSpec:
				used = strings.Trim(node.Path.Value, `"`)
			case *ast.SelectorExpr:
				if from, ok := node.X.(*ast.Ident); ok {
					used = from.Name + "." + node.Sel.Name
				}
			}
			own, isOwn := strings.CutPrefix(used, "kmt/internal/")
			if allowed, isReserved := reserved[used]; isOwn && layerOf(own) >= layerOf(user) || isReserved && !slices.Contains(strings.Fields(allowed), user) {
				t.Errorf("%s may not use %s", path, used)
			}
			return true
		})
	}
}
