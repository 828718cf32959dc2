package test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"kmt/internal/testenv"
)

// layers is the flow of docs/architecture.md. A package may import only those of earlier lines.
var layers = []string{
	"children diag escape memo parallel suggest testenv testenv/randomtree",
	"manifest",
	"argocd/api atomicfile cache crd git history kinds kustomize/codec mask",
	"argocd/template cluster kustfile listmerge order realname validate",
	"argocd/appset config kustomize/pipeline predict/stored source",
	"diff kustomize repo schema",
	"catalog kustomize/diagnose plan provenance",
	"helm kustomize/withschema",
	"app",
	"argocd flux",
	"predict target",
	"input render review usage",
	"check compare why",
	"report",
	"cli",
}

// reserved names the only packages that may use a library or a standard stream.
var reserved = map[string]string{
	"github.com/spf13/cobra":              "cli",
	"github.com/spf13/pflag":              "cli",
	"k8s.io/client-go/kubernetes/scheme":  "", // see kinds.Types
	"k8s.io/client-go/util/workqueue":     "parallel",
	"k8s.io/client-go/rest":               "cluster testenv",
	"sigs.k8s.io/kustomize/api/krusty":    "kustomize argocd cli flux", // the last three for the values of --reorder
	"sigs.k8s.io/kustomize/kyaml/openapi": "kustomize kustomize/pipeline",
	"os.Stdin":                            "cli",
	"os.Stdout":                           "cli",
	"os.Stderr":                           "cli kustomize testenv", // see kustomize/process.go
	"http.DefaultTransport":               "",                      // every download goes through package source
	"http.DefaultClient":                  "",
	"http.Get":                            "",
}

func TestImportsFollowTheFlow(t *testing.T) {
	layerOf := func(name string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), name) })
	}
	for path, file := range goFiles(t, token.NewFileSet()) {
		user, isInternal := strings.CutPrefix(filepath.ToSlash(filepath.Dir(path)), "internal/")
		if !isInternal || strings.HasSuffix(path, "_test.go") {
			continue
		}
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
			allowed, isReserved := reserved[used]
			if isOwn && layerOf(own) >= layerOf(user) || isReserved && !slices.Contains(strings.Fields(allowed), user) {
				t.Errorf("%s may not use %s", path, used)
			}
			return true
		})
	}
}

// goFiles parses the project's Go files. Their paths are relative to its root.
func goFiles(t *testing.T, positions *token.FileSet) map[string]*ast.File {
	paths, err := doublestar.Glob(os.DirFS(testenv.Root()), "{bench,cmd,hack,internal,test}/**/*.go")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no source files were found: %v", err)
	}
	files := map[string]*ast.File{}
	for _, path := range paths {
		files[path], err = parser.ParseFile(positions, filepath.Join(testenv.Root(), path), nil, parser.SkipObjectResolution)
		must(t, err)
	}
	return files
}

// An initialiser declares what the condition tests. Any other statement there is easy to read past.
func TestNoStatementHidesInAnInitialiser(t *testing.T) {
	positions := token.NewFileSet()
	for _, file := range goFiles(t, positions) {
		for node := range ast.Preorder(file) {
			if s, ok := node.(*ast.IfStmt); ok && s.Init != nil {
				if assign, _ := s.Init.(*ast.AssignStmt); assign == nil || assign.Tok != token.DEFINE {
					t.Errorf("%s: put this statement before the if", positions.Position(s.Pos()))
				}
			}
		}
	}
}

func TestArchitectureNamesEveryPackage(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "architecture.md"))
	must(t, err)
	for _, name := range strings.Fields(strings.Join(layers, " ")) {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/architecture.md does not say what %s is for", name)
		}
	}
}
