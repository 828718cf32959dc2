package listmerge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
)

// merge runs kustomize's own merge, which has no schema for these objects.
func merge(t *testing.T, object, patch string) []Loss {
	t.Helper()
	o, p := kyaml.MustParse(object), kyaml.MustParse(patch)
	watch := Before(o.YNode(), p.YNode())
	merged, err := merge2.Merge(p, o, kyaml.MergeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return watch.Losses(merged.YNode())
}

func TestLosses(t *testing.T) {
	const two = "a: [{name: x, m: 1, n: 1}, {name: y}]"
	for _, test := range []struct{ name, object, patch, want string }{
		{"an edit", two, "a: [{name: x, m: 2}]", "x.n y by name"},
		{"an edit that repeats the item", two, "a: [{name: x, m: 2, n: 1}]", "y by name"},
		{"an added item", two, "a: [{name: z}]", "x y by name"},
		{"an added variable", "env: [{name: x}]", "env: [{name: z}]", "x by name"},
		{"a removal", two, "a: [{name: y}]", "x by name, maybe meant"},
		{"a swap", "a: [{name: x}]", "a: [{name: z}]", "x by name, maybe meant"},
		{"references", "parentRefs: [{name: x, m: 1}]", "parentRefs: [{name: x}]", "x.m by , maybe meant"},
		{"a key by its name", "a: [{poolName: x}, {poolName: y}]", "a: [{poolName: y, m: 1}]", "x by poolName"},
		{"Kubernetes' key", "volumeMounts: [{name: x, mountPath: /a}, {name: x, mountPath: /b}]",
			"volumeMounts: [{name: x, mountPath: /b, readOnly: true}]", "/a by mountPath"},
		{"a key by its values", "a: [{port: x}, {port: y}]", "a: [{port: y, m: 1}]", "x by port, maybe meant"},
		{"no key", "a: [{m: {n: 1}}, {m: {n: 2}, o: [1]}]", "a: [{m: {n: 2}}]", "[0] [1].o by , maybe meant"},
		{"deep inside", "b: {a: [{name: x, c: {env: [{name: p}, {name: q, value: v}]}}]}",
			"b: {a: [{name: x, c: {env: [{name: q}]}}]}", "x.c.env.p x.c.env.q.value by name"},
		{"a list of lists", "a: [[{name: x}], [{name: y}]]", "a: [[{name: y}]]", "x by , maybe meant"},
		{"a directive that is not heeded", two, "a: [{name: x, $patch: delete}]", "y by name"},
		{"a leftover dash", "env: [{name: x}]", "env: [{name: z}, null]", "x by , maybe meant"},
		{"other alerts", "a: [{alert: Down, expr: up == 0}]", "a: [{alert: Disk, expr: free < 1}, {alert: Mem}]",
			"[0] by , maybe meant"},
		{"another toleration", "a: [{key: spot, operator: Exists}]", "a: [{key: gpu, operator: Exists}]",
			"[0] by , maybe meant"},
		{"another source of variables", "envFrom: [{secretRef: {name: common}}]", "envFrom: [{secretRef: {name: prod}}]",
			"[0] by , maybe meant"},
		{"no password in a name", "a: [{password: one}, {password: two}]", "a: [{password: one}]", "[1] by , maybe meant"},
		{"a swap inside", "a: [{name: x, b: [{name: p}]}]", "a: [{name: x, b: [{name: q}]}]", "x.b.p by name, maybe meant"},
		{"no key inside", "a: [{name: x, b: [{m: 1}, {n: 1}]}]", "a: [{name: x, b: [{m: 1}]}]", "x.b[1] by , maybe meant"},

		{"another parent", "parentRefs: [{name: x}, {name: y}]", "parentRefs: [{name: y}, {name: z}]", ""},
		{"another certificate", "a: [{name: x, tlsRefs: [{name: p}]}]", "a: [{name: x, tlsRefs: [{name: q}]}]", ""},
		{"another host", "a: [{match: Host(dev.shop.example), wait: 5s}]",
			"a: [{match: Host(eu.shop.example), wait: 1m}]", ""},
		{"all repeated", two, "a: [{name: y}, {name: z}, {name: x, m: 2, n: null}]", ""},
		{"other values", "a: [{weight: 1}, {pause: {}}]", "a: [{weight: 2}, {weight: 3}, {pause: {}}]", ""},
		{"another source", "env: [{name: x, value: v}]", "env: [{name: x, valueFrom: {}}]", ""},
		{"another volume", "volumes: [{name: x, emptyDir: {}}]", "volumes: [{name: x, nfs: {}}]", ""},
		{"plain values", "a: [x, y]", "a: [z]", ""},
		{"emptied", two, "a: []", ""},
		{"deleted", two, "a: null", ""},
		{"asked for", two, "a: [{name: z}, {$patch: replace}]", ""},
		{"asked for above", "b: {" + two + "}", "b: {$patch: replace, a: [{name: z}]}", ""},
	} {
		losses := merge(t, test.object, test.patch)
		var got string
		for _, l := range losses {
			got += strings.Join(l.Lost, " ") + " by " + l.Key() + map[bool]string{true: ", maybe meant"}[l.MayBeMeant]
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestWhatIsPutBackIsNotLost(t *testing.T) {
	losses := merge(t, "a: [{name: x}, {name: y}, {name: z}]", "a: [{name: x, m: 1}]")
	for final, want := range map[string]string{
		"a: [{name: x}]": "y z", "a: [{name: z}, {name: x}]": "y", "a: [{name: z}, {name: y}]": "", "b: 1": "",
	} {
		var got string
		if left, remains := losses[0].In(kyaml.MustParse(final).YNode()); remains {
			got = strings.Join(left.Lost, " ")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", final, got, want)
		}
	}
}

func TestOrdered(t *testing.T) {
	for patch, want := range map[string]string{
		"c": "a b c", "x": "a b c x", "a x": "a x b c", "x b": "a x b c", "c a": "c b a", "x b y c z": "a x b y c z",
	} {
		if got := strings.Join(ordered([]string{"a", "b", "c"}, strings.Fields(patch)), " "); got != want {
			t.Errorf("%s: got %s, want %s", patch, got, want)
		}
	}
}

// Whatever the patch, each name comes out once, the patch's are in its order, and the others stay in theirs.
func TestOrderedKeepsBothOrders(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	some := func() (names []string) {
		for _, n := range random.Perm(8)[:random.IntN(8)] {
			names = append(names, fmt.Sprint(n))
		}
		return names
	}
	only := func(names, these []string, want bool) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(these, name) != want })
	}
	for range 2000 {
		before, patch := some(), some()
		got := ordered(before, patch)
		if !slices.Equal(only(got, patch, true), patch) ||
			!slices.Equal(only(got, patch, false), only(before, patch, false)) {
			t.Fatalf("%v patched with %v gives %v", before, patch, got)
		}
	}
}
