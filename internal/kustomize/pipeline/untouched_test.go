package pipeline

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"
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

func TestHidingChangesNoMerge(t *testing.T) {
	hidden := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		const header = "apiVersion: a.example/v1\nkind: A\nmetadata: {name: a}\nspec:\n"
		texts := []string{header + randomMapping(r, "  "), header + randomMapping(r, "  ")}
		merge := func(hides bool) string {
			both, err := new(resource.Factory).RNodesFromBytes([]byte(strings.Join(texts, "---\n")))
			if err != nil {
				return "unreadable"
			}
			o, patch, restore := &resource.Resource{RNode: *both[0]}, &resource.Resource{RNode: *both[1]}, func() {}
			if whole := o.MustString(); hides {
				restore = hideUntouched(o, patch)
				if o.MustString() != whole {
					hidden++
				}
			}
			if o.ApplySmPatch(patch) != nil {
				return "refused"
			}
			restore()
			text, _ := yaml.String(o.YNode())
			return text
		}
		if got, want := merge(true), merge(false); got != want {
			t.Fatalf("seed %d:\n%s---\n%sgives\n%swant\n%s", seed, texts[0], texts[1], got, want)
		}
	}
	if hidden < 400 {
		t.Errorf("only %d merges had something hidden", hidden)
	}
}
