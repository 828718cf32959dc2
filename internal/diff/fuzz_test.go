package diff

import (
	"reflect"
	"strings"
	"testing"

	"kmt/internal/manifest"
)

// FuzzBetween holds that two values are unchanged only if they are equal, and that their hunks turn one into the other.
func FuzzBetween(f *testing.F) {
	for _, seed := range [][2]string{
		{"1", `"1"`}, {`"a\n"`, `"a"`}, {`"a \nb"`, `"a\nb"`}, {`"a\r\nb"`, `"a\nb"`}, {`"a\n\n"`, `"a\n"`}, {"[]", "{}"},
		{"[{name: a}, {name: b}]", "[{name: b}, {name: a}]"}, {`{a: "b\nc: d"}`, "{a: b, c: d}"}, {"[[a], b]", "[[a, b]]"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		var sides [2]*manifest.Object
		for i, text := range []string{a, b} {
			value, err := manifest.Chunk{Text: text + "\n"}.Decode()
			if err != nil || strings.Contains(text, "creationTimestamp") {
				return
			}
			sides[i] = manifest.New(manifest.Fields{
				"apiVersion": "v1", "kind": "Thing", "metadata": manifest.Fields{"name": "x"}, "spec": value,
			})
		}
		c := Between(sides[:1], sides[1:], Options{})[0]
		if equal := reflect.DeepEqual(sides[0], sides[1]); equal != (c.Action == Unchanged) || equal != (c.Fields == nil) {
			t.Fatalf("%q and %q: %s, fields %v", a, b, c.Action, c.Fields)
		}
		editsBetween(t, render(sides[0]).lines, render(sides[1]).lines)
	})
}

// FuzzIgnore holds that whatever --ignore takes, it hides no change to a field that it does not cover.
func FuzzIgnore(f *testing.F) {
	for _, seed := range []string{
		"spec.x", `deployment:spec["a:b"]`, "Deployment.apps/web:spec.list[*].y", "spec.list[name=a]", "spec.list[0]", "/:",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ignore, err := ParseIgnore(text)
		if err != nil {
			return
		}
		before, after := deployment(t, "x: 1, list: [{name: a, y: 1}]"), deployment(t, "x: 2, list: [{name: a, y: 1}]")
		c := Between(before, after, Options{Ignore: []Ignore{ignore}})[0]
		hidden := (Options{Ignore: []Ignore{ignore}}).Hides(c.ID, manifest.Keys("spec", "x"))
		if hidden != (c.Action == Unchanged) {
			t.Fatalf("--ignore %q: %s", text, c.Action)
		}
	})
}
