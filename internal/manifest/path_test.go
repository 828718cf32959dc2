package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kmt/internal/diag"
)

var sample = Chunk{Pos: diag.Position{File: "f", Line: 11}, Text: `spec:
  containers:
  - name: web
    args: [a, b]
  - &side
    name: side.car
    args: [c]
  again: *side
data:
  nginx.conf: x
`}

func decodedSample(t *testing.T) any {
	value, err := sample.Decode()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func mustParsePath(t *testing.T, text string) Path {
	path, err := ParsePath(text)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFindEntersLists(t *testing.T) {
	var got []string
	for at, arg := range Find[string](decodedSample(t), nil, "spec/containers/args") {
		got = append(got, fmt.Sprint(at, "=", arg))
	}
	want := "spec.containers[name=web].args[0]=a spec.containers[name=web].args[1]=b " +
		"spec.containers[name=side.car].args[0]=c"
	if strings.Join(got, " ") != want {
		t.Errorf("got %s", got)
	}
}

func TestPatternsCoverTheFieldsThatTheyName(t *testing.T) {
	for pattern, want := range map[string]string{
		"spec.containers[*].args":            "a b c",
		"spec.containers[1]":                 "c side.car",
		".spec.containers[name=web].args[1]": "b",
		`data["nginx.conf"]`:                 "x",
		"data.nginx":                         "",
		"spec.containers.args":               "",
	} {
		var got []string
		Walk(decodedSample(t), nil, func(at Path, value any) bool {
			if text, ok := value.(string); ok && mustParsePath(t, pattern).Covers(at) {
				got = append(got, text)
			}
			return true
		})
		if strings.Join(got, " ") != want {
			t.Errorf("%s covers %s, want %s", pattern, got, want)
		}
	}
}

func TestParsePathRefuses(t *testing.T) {
	for _, text := range []string{
		"", ".", "a..b", "a.", "a[", "a[]", "a[-1]", "a[x]", `a["\q"]`, "a[99999999999999999999]",
	} {
		if path, err := ParsePath(text); err == nil {
			t.Errorf("%q was read as %s", text, path)
		}
	}
}

func TestFollowFindsTheNearestLine(t *testing.T) {
	for path, want := range map[string]string{
		"spec.containers[name=side.car].args": "f:17 4",
		"spec.containers[0].image":            "f:13 3",
		"spec.containers[7]":                  "f:12 2",
		"spec.again.name":                     "f:16 3",
		"status":                              "f:11 0",
	} {
		node, steps := Follow(sample.Node(), mustParsePath(t, path))
		if got := fmt.Sprint(sample.PosOf(node), " ", steps); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

// FuzzPath holds that any text is parsed or refused, and that the path printed for a field selects that field.
func FuzzPath(f *testing.F) {
	f.Add("spec", "web")
	f.Add(`a["b.c"][*][name=d][0]`, "e]")
	f.Fuzz(func(t *testing.T, key, name string) {
		if path, err := ParsePath(key); err == nil && len(path) == 0 {
			t.Fatal("an empty path would cover every field")
		}
		path := Keys(key).Item(1, Fields{"name": name}).Key(name)
		if parsed := mustParsePath(t, path.String()); len(parsed) != len(path) || !parsed.Covers(path) {
			t.Fatalf("%s was read as %#v", path, parsed)
		}
	})
}

func TestFilesAreThoseThatKubectlReads(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/b.yml", "d/a.json", "d/README.md", "d/a/c.yaml", "d/z.yaml"} {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		path      string
		recursive bool
		want      string
	}{
		{"d", false, "d/a.json d/b.yml d/z.yaml"},
		{"d", true, "d/a/c.yaml d/a.json d/b.yml d/z.yaml"},
		{"d/README.md", false, "d/README.md"},
	} {
		if got, _, err := Files(test.path, test.recursive); err != nil || !slices.Equal(got, strings.Fields(test.want)) {
			t.Errorf("%v: got %s, %v", test, got, err)
		}
	}
}
