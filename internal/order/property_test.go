package order

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kmt/internal/manifest"
)

// anyObjects draws objects named o0, o1 and so on, in a Namespace and of a CRD that are among them.
// Each may depend on one with a lower number, so there is no cycle.
func anyObjects(t *rapid.T) []*manifest.Object {
	wave := func() int { return rapid.SampledFrom([]int{0, 0, 0, -1, 1}).Draw(t, "wave") }
	lines := []string{fmt.Sprint("Namespace ns wave=", wave()), fmt.Sprint(crdKind, " Zone.x wave=", wave())}
	var targets []string
	for i := range rapid.IntRange(1, 12).Draw(t, "count") {
		kind := rapid.SampledFrom([]string{"Secret", "Pod", "Service", "Zone.x", "Alias.x", "ZoneClass.x"}).Draw(t, "kind")
		line := fmt.Sprintf("%s ns/o%d wave=%d", kind, i, wave())
		if i > 0 {
			line += " on=" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(targets), 0, 2).Draw(t, "on"), ",")
		}
		name, group, _ := strings.Cut(kind, ".")
		lines, targets = append(lines, line), append(targets, fmt.Sprintf("%s/namespaces/ns/%s/o%d", group, name, i))
	}
	return objectsOf(rapid.Permutation(lines).Draw(t, "shuffled")...)
}

func sorted(t *rapid.T, objects []*manifest.Object, opts Options) (result []*manifest.Object) {
	plan, err := Sort(objects, opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range plan.Steps {
		result = append(result, step.Object)
	}
	return result
}

func TestEveryOrderIsAPermutationThatPassesItsOwnCheck(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := anyObjects(t)
		for _, opts := range []Options{
			{Kmt, false}, {Kmt, true}, {Helm, false}, {Helm, true}, {Kustomize, false}, {Kustomize, true},
		} {
			once := sorted(t, objects, opts)
			byLine := slices.SortedFunc(slices.Values(once), func(a, b *manifest.Object) int { return a.Pos.Line - b.Pos.Line })
			if !slices.Equal(byLine, objects) {
				t.Fatalf("%v: not a permutation", opts)
			}
			if fault, _, err := Check(once, opts); fault != nil || err != nil {
				t.Fatalf("%v: %v %v", opts, fault, err)
			}
			if opts != (Options{Kmt, true}) && !slices.Equal(sorted(t, once, opts), once) {
				t.Fatalf("%v: a second sort changed the order", opts)
			}
		}
	})
}

func TestNothingIsInstalledBeforeOrRemovedAfterWhatItNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		remove := rapid.Bool().Draw(t, "delete")
		objects := sorted(t, anyObjects(t), Options{Delete: remove})
		if remove {
			slices.Reverse(objects)
		}
		exists := map[string]bool{"": true}
		for _, object := range objects {
			needs := []string{object.GetNamespace()}
			if object.GetKind() == "Zone" {
				needs = append(needs, "Zone.x")
			}
			for target := range strings.SplitSeq(object.Annotation(dependsOnKey), ",") {
				needs = append(needs, target[strings.LastIndex(target, "/")+1:])
			}
			for _, name := range needs {
				if !exists[name] {
					t.Fatalf("%s lacks %s", object.ID(), name)
				}
			}
			exists[object.GetName()] = true
		}
	})
}

// bodies are ends of documents that a careless splitter, trimmer or re-encoder would change.
var bodies = []string{
	"", "# a comment\n\n", "data: {b: 'yes', a: \"\\u00e9\"}   # order\n", "a: &x 010\nb: *x\n",
	"kept: |+\n  text\n\n\n", "script: |\n  ---\n  kind: Namespace\n  ...\n", "spec:\n  kind: Namespace\n",
	"folded: >-\n  é \n",
}

func TestDocumentsMoveAsTheirOwnBytesAndTiesStay(t *testing.T) {
	inOrder := []string{"Namespace", "Secret", "Pod", "Zone"}
	rapid.Check(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line ending")
		var texts, want []string
		byKind := map[string][]string{}
		for i := range rapid.IntRange(1, 10).Draw(t, "count") {
			kind := rapid.SampledFrom(inOrder).Draw(t, "kind")
			text := rapid.SampledFrom([]string{"", "\n", "# above\n", "# alone\n---\n"}).Draw(t, "start") +
				fmt.Sprintf("apiVersion: v1\nkind: %q # why\nmetadata: {name: o%d}\n", kind, i) +
				rapid.SampledFrom(bodies).Draw(t, "body")
			text = strings.ReplaceAll(text, "\n", end)
			texts, byKind[kind] = append(texts, text), append(byKind[kind], text)
		}
		for _, kind := range inOrder {
			want = append(want, byKind[kind]...)
		}
		in := strings.Join(texts, "---"+end)
		if got := sortText(t, "-", in); got != strings.Join(want, "---"+end) {
			t.Fatalf("got\n%s", got)
		}
		once := sortText(t, "a.yaml", in)
		if twice := sortText(t, "b.yaml", once); twice != once || strings.Count(once, header+"a.yaml"+end) != len(texts) {
			t.Fatalf("once:\n%s\ntwice:\n%s", once, twice)
		}
	})
}

func sortText(t interface{ Fatal(...any) }, file, text string) string {
	docs, err := manifest.Parse(file, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Sort(manifest.Objects(docs), Options{})
	if err != nil {
		t.Fatal(err)
	}
	out, err := plan.YAML(docs, "-")
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// FuzzSort holds that whatever is sorted reads back as the same objects, and sorts again to the same bytes.
func FuzzSort(f *testing.F) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
	for _, body := range bodies {
		f.Add(pod + body + "--- # c\n" + strings.Replace(pod, "Pod", "Secret", 1))
	}
	f.Add(`{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a\/b"}}]}`)
	f.Add("kind: PodList\napiVersion: v1\nitems:\n# c\n- metadata: &m {name: a}\n  x: |+\n    y\n\n- {apiVersion: v1, " +
		"kind: Secret, metadata: *m}\n")
	f.Add("apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  annotations: {" + dependsOnKey + ": /namespaces/n/Pod/b, " +
		syncWaveKey + ": 1}\n")
	f.Fuzz(func(t *testing.T, text string) {
		docs, err := manifest.Parse("a.yaml", []byte(text))
		if err != nil {
			return
		}
		plan, err := Sort(manifest.Objects(docs), Options{})
		if err != nil {
			return
		}
		out, err := plan.YAML(docs, "-")
		if err != nil {
			return
		}
		again, err := manifest.Parse("out", out)
		if err != nil || !slices.EqualFunc(manifest.Objects(again), plan.Steps, func(o *manifest.Object, s Step) bool {
			return reflect.DeepEqual(o.Object, s.Object.Object)
		}) {
			t.Fatalf("%q reads back differently (%v)", out, err)
		}
		if twice := sortText(t, "b.yaml", string(out)); twice != string(out) {
			t.Fatalf("once %q\ntwice %q", out, twice)
		}
	})
}
