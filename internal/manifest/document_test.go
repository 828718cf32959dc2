package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"kmt/internal/diag"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	sigsyaml "sigs.k8s.io/yaml"
)

func pod(name string) string { return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\n" }

func jsonPod(name string) string {
	return `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `"}}`
}

func utf16(order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return encoded
}

// readable maps a name to a file that holds the Pods a and b, and to the lines on which they start.
var readable = map[string]struct{ text, want string }{
	"plain": {pod("a") + "---\n" + pod("b"), "a:1 b:5"},
	"empty documents": {"---\n---\n# c\n---\n" + pod("a") + "---\nnull\n---\n\n" + pod("b") + "---\n",
		"a:5 b:12"},
	"comment on the marker": {"--- # one\n" + pod("a") + "---\t# two\n" + pod("b"), "a:2 b:6"},
	"content on the marker": {"--- " + jsonPod("a") + "\n--- !!map\n" + pod("b"), "a:1 b:2"},
	"end markers":           {"%YAML 1.2\n---\n" + pod("a") + "...\n" + pod("b") + "...", "a:3 b:7"},
	"marker in a scalar":    {pod("a") + "x: |\n  ---\n---\n" + pod("b"), "a:1 b:7"},
	"no final newline":      {pod("a") + "---\n" + strings.TrimSpace(pod("b")), "a:1 b:5"},
	"CRLF":                  {strings.ReplaceAll(pod("a")+"---\n"+pod("b"), "\n", "\r\n"), "a:1 b:5"},
	"BOM":                   {"\ufeff" + pod("a") + "---\n" + pod("b"), "a:1 b:5"},
	"files joined by cat":   {"\ufeff" + pod("a") + "\ufeff---\n" + pod("b"), "a:1 b:5"},
	"UTF-16LE":              {utf16(unicode.LittleEndian, pod("a")+"---\n"+pod("b")), "a:1 b:5"},
	"UTF-16BE":              {utf16(unicode.BigEndian, pod("a")+"---\n"+pod("b")), "a:1 b:5"},
	"JSON in a row":         {jsonPod("a") + "\n\n" + jsonPod("b"), "a:1 b:3"},
	"JSON List": {`{"kind": "List", "items": [` + "\n" + jsonPod("a") + ",\n" + jsonPod("b") +
		"]}", "a:2 b:3"},
	"YAML List": {"kind: List\nitems:\n  - " + jsonPod("a") + "\n  # c\n  - " + jsonPod("b") +
		"\napiVersion: v1\n", "a:3 b:5"},
	"typed List": {"apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}\n- metadata: " +
		"{name: b}\n", "a:4 b:5"},
	"List in a List": {"kind: List\nitems:\n- kind: List\n  items:\n  - " + jsonPod("a") + "\n- " +
		jsonPod("b"), "a:5 b:6"},
	"custom kind with items": {pod("a") +
		"---\napiVersion: example.com/v1\nkind: AllowList\nmetadata: {name: b}\nitems: []\n", "a:1 b:5"},
	"JSON with a line break of Unicode's": {`{"kind": "List", "items": [{"x": "\u0085", ` + jsonPod("a")[1:] +
		", {\"x\": \"\u0085\", " + jsonPod("b")[1:] + "]}", "a:1 b:1"},
	"empty List": {pod("a") + "---\nkind: List\nitems: []\n---\n" + pod("b"), "a:1 b:8"},
}

func TestParseReadsFilesAsTheyAreSaved(t *testing.T) {
	for name, test := range readable {
		docs, err := Parse("f", []byte(test.text))
		var got []string
		for _, object := range Objects(docs) {
			got = append(got, fmt.Sprint(object.GetName(), ":", object.Pos.Line))
		}
		if err != nil || strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %s (%v)", name, got, test.want, err)
		}
	}
}

// unreadable maps a file to the start of its error. None may quote "hunter2".
var unreadable = map[string]string{
	pod("a") + "---\nx:\n\ty: hunter2\n": "f:6: invalid YAML: a tab indents this line",
	"kind:\u00a0Pod\nx: hunter2\n":       "f:1: invalid YAML: unexpected no-break space",
	"```yaml\n" + pod("a") + "```\n": "f:1: invalid YAML: " +
		"this line is a Markdown fence",
	"// hunter2\n" + pod("a"): "f:1: invalid YAML: only # starts a comment",
	pod("a") + "<<<<<<< HEAD\nx: 1\n=======\nx: hunter2\n>>>>>>> main\n": "f:4: invalid YAML: " +
		"this line marks a merge conflict",
	pod("a") + "x: [hunter2\ny: 1\n": "f:5: invalid YAML: " +
		"did not find expected ',' or ']'",
	pod("a") + "x: *hunter2\n":      "f:4: invalid YAML: an alias has no anchor",
	pod("a") + "x: {{ hunter2 }}\n": "f:4: invalid YAML: {{ starts a template",
	pod("a") + "x: !!int hunter2\n": "f:1: invalid YAML: a key, " +
		"tag or anchor cannot be decoded",
	pod("a") + "x: caf\xe9 hunter2\n":                         "f:4: not UTF-8 text",
	pod("a") + "x: .inf\n":                                    "f:1: JSON has no .inf",
	pod("a") + "null: x\n":                                    "f:1: a mapping key is null",
	"  " + jsonPod("a") + "\nx: hunter2\n":                    "f:2: invalid YAML",
	strings.ReplaceAll(pod("a")+"---\n"+pod("b"), "\n", "\r"): "f:1: lines end in a bare carriage return",
	"# c\n- hunter2\n": "f:2: not a Kubernetes object: " +
		"expected a mapping",
	pod("a") + pod("b"): "f:5: kind: also set on line 2; put --- between",
	"kind: Pod\n": "f:1: not a Kubernetes object: " +
		"it has no apiVersion",
	"kind: Pod\napiVersion: a/b/c\n": `f:1: apiVersion "a/b/c" is not`,
	"kind: Pod\napiVersion: v1\n":    "f:1: Pod has no metadata.name",
	pod("no"): "f:1: Pod: metadata.name is not a string; " +
		"quote it",
	"kind: List\nitems: hunter2\n":                                       "f:1: the items of a List must be a list",
	"kind: List\nitems:\n- " + jsonPod("a") + "\n- 3\n":                  "f:4: not a Kubernetes object",
	"kind: Kustomization\napiVersion: kustomize.config.k8s.io/v1beta1\n": "f:1: this is a kustomization",
}

func TestParseNamesTheLineAndQuotesNoValue(t *testing.T) {
	for text, want := range unreadable {
		_, err := Parse("f", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestDecodeAgreesWithKubectl(t *testing.T) {
	for _, text := range []string{
		"a: [yes, No, on, ~, '', 010, 0x10, 1_000, 1e3, 1.0, 1.5, -0, 9223372036854775807, 18446744073709551615]",
		"a: [2024-01-02, 2024-01-02T03:04:05Z, 12:30, !!str 1, !!binary aGk=]",
		"{1: a, true: b, 1.5: c}",
		"a: &a {x: 1, z: 1}\nb: {<<: *a, x: 2}\na: last",
	} {
		var want any
		data, err := sigsyaml.YAMLToJSON([]byte(text))
		if err := errors.Join(err, utiljson.Unmarshal(data, &want)); err != nil {
			t.Fatal(err)
		}
		got, err := Chunk{Text: text + "\n"}.Decode()
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

// FuzzParse holds that each error has a line in the file, and that each document's text, read alone, is its object.
func FuzzParse(f *testing.F) {
	for _, test := range readable {
		f.Add([]byte(test.text))
	}
	for text := range unreadable {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		docs, err := Parse("f", data)
		if err != nil {
			at, ok := errors.AsType[diag.Diagnostic](err)
			if !ok || at.Pos.Line < 1 || at.Pos.Line > bytes.Count(data, []byte("\n"))+1 {
				t.Fatalf("no line of the file: %v", err)
			}
		}
		for _, doc := range docs {
			again, err := Parse("f", []byte(doc.Text))
			if err != nil || len(Objects(again)) != len(Objects([]Document{doc})) {
				t.Fatalf("%q alone gives %d objects (%v)", doc.Text, len(Objects(again)), err)
			}
			if doc.Object == nil {
				continue
			}
			if _, err := json.Marshal(doc.Object.Clone().Object); err != nil ||
				!reflect.DeepEqual(Objects(again)[0].Object, doc.Object.Object) {
				t.Fatalf("%q alone is another object (%v)", doc.Text, err)
			}
		}
	})
}
