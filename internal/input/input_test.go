package input

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"kmt/internal/diag"
)

func TestLoaderAppliesTheOneRule(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	pod := func(name string) string { return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\n" }
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", fstest.MapFS{
		"app/kustomization.yaml": file("namePrefix: built-\nresources: [a.yaml]\n"),
		"app/a.yaml":             file(pod("a")),
		"plain/b.yaml":           file(pod("b")),
		"plain/below/c.yaml":     file(pod("c")),
		"empty/notes.yaml":       file("# none\n"),
	}); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		sources   []Source
		recursive bool
		want      string
	}{
		"a kustomization is built": {sources: Sources(Positional, "app"), want: "built-a@app"},
		"-k builds":                {sources: Sources(Kustomize, "app"), want: "built-a@app"},
		"-f never builds": {sources: Sources(Files, "app"),
			want: "app/kustomization.yaml: not built: its directory is read as plain manifests; a@app/a.yaml:1"},
		"-k always builds": {sources: Sources(Kustomize, "plain"),
			want: "plain: there is no kustomization.yaml in this directory"},
		"sources keep their order": {sources: Sources(Positional, "plain", "-", "app/a.yaml"),
			want: "b@plain/b.yaml:1; piped@<stdin>:1; a@app/a.yaml:1"},
		"-R goes below": {sources: Sources(Files, "plain"), recursive: true,
			want: "b@plain/b.yaml:1; c@plain/below/c.yaml:1"},
		"one empty source is no harm": {sources: Sources(Files, "empty", "-"), want: "piped@<stdin>:1"},
		"nothing is an error":         {sources: Sources(Positional, "empty"), want: "empty holds no objects"},
		"stdin is read once":          {sources: Sources(Files, "-", "-"), want: "standard input can be read only once"},
		"a missing path is named": {sources: Sources(Positional, "plain", "absent"),
			want: "absent: no such file or directory"},
	} {
		var said []string
		log := &diag.Log{Print: func(d diag.Diagnostic) { said = append(said, d.Error()) }}
		loader := Loader{Recursive: test.recursive, Stdin: strings.NewReader(pod("piped")), Log: log}
		objects, err := loader.Objects(t.Context(), test.sources...)
		for _, object := range objects {
			said = append(said, object.GetName()+"@"+object.Pos.String())
		}
		got := strings.Join(said, "; ")
		if err == nil && got != test.want || err != nil && !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

func TestLoaderFetchesAURLAndNamesItWithoutItsToken(t *testing.T) {
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"a.yaml": {Data: []byte("{apiVersion: v1, kind: Pod, metadata: {name: a}}")},
	}))
	defer server.Close()
	objects, err := new(Loader).Objects(t.Context(), Source{server.URL + "/a.yaml?token=x", Files})
	if err != nil || objects[0].Pos.String() != server.URL+"/a.yaml:1" {
		t.Errorf("got %v, %v", objects, err)
	}
	_, err = new(Loader).Objects(t.Context(), Source{server.URL + "/b.yaml?token=x", Files})
	if want := server.URL + "/b.yaml: the server answered 404 Not Found"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
