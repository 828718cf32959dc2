package pipeline

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/kustomize/codec"
)

// randomMapping has few keys, so that two of them often meet. The rare values are those that a merge treats specially.
func randomMapping(r *rand.Rand, indent string) (text string) {
	rare := []string{
		"null", "", "~", "on", "1e3", "'on'", "{}", "[]", "{$patch: delete}", "{$patch: replace, a: 1}", "{a: 1, a: null}",
		"{1: on}", "&x {a: yes}", "*x", `{c: [{name: a}, {name: a}]} # {"$ref": "#/definitions/io.k8s.api.core.v1.PodSpec"}`,
		"{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, x: null}, {name: a}]}}",
	}
	for _, i := range r.Perm(5)[:1+r.IntN(3)] {
		text += fmt.Sprintf("%s%c: ", indent, 'a'+i)
		switch {
		case r.IntN(8) == 0:
			text += rare[r.IntN(len(rare))] + "\n"
		case i < 3 && len(indent) < 8:
			text += "\n" + randomMapping(r, indent+"  ")
		default:
			text += [][]string{{"word", "a-longer-word", "3"}, {"[{name: a, x: null}, {name: a}]"}}[i/4][r.IntN(3-i/4*2)] + "\n"
		}
	}
	return text
}

// mergeTwice applies a patch with and without hiding, and reports whether anything was hidden. edit may be nil.
func mergeTwice(t *testing.T, spec, patchSpec string, edit func(spec *yaml.Node)) (hid bool) {
	t.Helper()
	const header = "apiVersion: a.example/v1\nkind: A\nmetadata: {name: a}\nspec:\n"
	stream := header + spec + "\n---\n" + header + patchSpec
	merge := func(hides bool) string {
		both, err := codec.Read([]byte(stream))
		if err != nil {
			return "unreadable"
		}
		o, patch, restore := &resource.Resource{RNode: *both[0]}, &resource.Resource{RNode: *both[1]}, func() {}
		if edit != nil {
			edit(valueOf(o.YNode(), "spec"))
		}
		if whole := o.MustString(); hides {
			restore = hideUntouched(o, patch)
			hid = o.MustString() != whole
		}
		if o.ApplySmPatch(patch) != nil {
			return "refused"
		}
		restore()
		text, _ := yaml.String(o.YNode())
		return text
	}
	if got, want := merge(true), merge(false); got != want {
		t.Fatalf("%s\ngives\n%swant\n%s", stream, got, want)
	}
	return hid
}

func TestHidingChangesNoMerge(t *testing.T) {
	hidden := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		if mergeTwice(t, randomMapping(r, "  "), randomMapping(r, "  "), nil) {
			hidden++
		}
	}
	if hidden < 400 {
		t.Errorf("only %d merges had something hidden", hidden)
	}
}

func TestNothingIsHiddenOfAnOddObject(t *testing.T) {
	for name, test := range map[string]struct {
		spec string
		edit func(*yaml.Node)
	}{
		"schema": {spec: `  a: {c: [{name: a, x: null}]} # {"$ref": "#/definitions/io.k8s.api.core.v1.PodSpec"}`},
		"repeat": {spec: "  a: {x: 1}\n  a: {x: 2}"},
		"shared": {"  a: {x: 1}\n  b: {x: 1}", func(spec *yaml.Node) { spec.Content[3] = spec.Content[1] }},
	} {
		if mergeTwice(t, test.spec, "  b: {x: on}", test.edit) {
			t.Errorf("%s: something was hidden", name)
		}
	}
}
