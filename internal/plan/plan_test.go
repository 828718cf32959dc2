package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

func object(t *testing.T, kind, name, fields string) *manifest.Object {
	t.Helper()
	docs, err := manifest.Parse("", fmt.Appendf(nil, "{apiVersion: %s, metadata: {name: %s}, %s}", kind, name, fields))
	if err != nil {
		t.Fatal(err)
	}
	return docs[0].Object
}

const widget, definition = "example.com/v1, kind: Widget", "apiextensions.k8s.io/v1, kind: CustomResourceDefinition"

func resultOf(before, after []*manifest.Object) *diff.Result {
	return &diff.Result{Sections: []diff.Section{{Changes: diff.Between(before, after, diff.Options{})}}}
}

func spell(edits []Edit) string {
	var lines []string
	for _, e := range edits {
		lines = append(lines, e.Field+": "+strings.TrimPrefix(e.Summary+" "+e.Old+" → "+e.New, " "))
		if e.Summary != "" {
			lines[len(lines)-1] = e.Field + ": " + e.Summary
		}
		for _, line := range e.Lines {
			lines = append(lines, string(line.Op)+line.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func TestEdits(t *testing.T) {
	long, sum := strings.Repeat("word ", 12), strings.Repeat("0123456789abcdef", 4)
	schema := func(properties string) string {
		return "spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {" + properties + "}}}}]}"
	}
	for name, test := range map[string]struct{ kind, old, now, want string }{
		"type":        {widget, "a: 1", "a: '1'", `a: 1 → "1"`},
		"null":        {widget, "a: 1", "a: 1, b: null", "b:  → null"},
		"empty":       {widget, "a: {}", "a: []", "a: {} → []"},
		"empty text":  {widget, "a: b", "a: ''", `a: b → ""`},
		"dotted key":  {widget, "data: {a.b: 1}", "data: {}", "data[a.b]: 1 → "},
		"small value": {widget, "z: 1", "z: 1, a: {b: [1, 'x,y'], c: d}", `a:  → {b: [1, "x,y"], c: d}`},
		"long text": {widget, "a: " + long + "old " + long + "z", "a: " + long + "new " + long + "z",
			"a: word word word word word…d word word old word word w… → word word word word word…d word word new word word w…"},
		"tag":  {widget, "image: 'r:5000/a:1'", "image: 'r:5000/a:2'", "image: 1 → 2"},
		"name": {widget, "image: 'a:1'", "image: 'b:1'", "image: a:1 → b:1"},
		"digest": {widget, "image: a@sha256:" + sum, "image: a@sha256:f" + sum[1:],
			"image: @sha256:0123456789ab… → @sha256:f123456789ab…"},
		"flags": {widget, "args: [-a, --b=1, -c]", "args: [-z, -y, -a, --b=2]",
			"args:  → -z\nargs:  → -y\nargs: -c → \nargs: --b=1 → --b=2"},
		"order": {widget, "l: [{name: a}, {name: b}, {name: c}]", "l: [{name: b}, {name: c}, {name: a}]",
			"l[a].(position): 0 → 2"},
		"labelled items": {widget, "l: [{alert: A, for: 1m}]", "l: [{alert: B}, {alert: A, for: 2m}]",
			"l[B]:  → {alert: B}\nl[A].for: 1m → 2m"},
		"file":    {widget, `f: "a\n  b\nc\n"`, `f: "a\n  x\nc\n"`, "f: lines: +1 -1\n a\n-  b\n+  x"},
		"section": {widget, `f: "[a]\nx=1\n[b]\nx=1\n"`, `f: "[a]\nx=1\n[b]\nx=2\n"`, "f: lines: +1 -1\n [b]\n-x=1\n+x=2"},
		"swap":    {widget, "l: [-a, x, -b, z]", "l: [-a, z, -b, x]", "l: [-a, x, -b, z] → [-a, z, -b, x]"},
		"no spaces": {widget, "a: " + strings.Repeat("x", 320) + "y", "a: " + strings.Repeat("x", 320) + "z",
			"a: xxxxxxxxxxxxxxxxxxxxxxxx…xxxxxxxxxxxxy → xxxxxxxxxxxxxxxxxxxxxxxx…xxxxxxxxxxxxz"},
		"trailing space": {widget, `f: "a\nb\n"`, `f: "a \nb\n"`, "f: lines: +1 -1\n-a\n+\"a \""},
		"final newline":  {widget, `f: "a\nb\n"`, `f: "a\nb"`, "f: lines: +1 -1\n-b\n+b (no final newline)"},
		"small schema": {definition, schema("a: {maximum: 1}"), schema("a: {maximum: 2}"),
			"spec.versions[v1].schema.a.maximum: 1 → 2"},
		"schema": {definition, schema("description: {type: string}, b: {description: x, properties: {c: {}}}"),
			schema("b: {description: z, required: [d], properties: {c: {}, d: {}}}"),
			"spec.versions[v1].schema: 1 field removed (description), 1 field added, 1 rule changed, 1 description changed"},
	} {
		rows, _ := Of(resultOf([]*manifest.Object{object(t, test.kind, "o", test.old)},
			[]*manifest.Object{object(t, test.kind, "o", test.now)}))
		if got := spell(rows[0].Edits); got != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
	}
}

// Each field that differs is in just one row, under its own values, or else is counted there.
func TestEveryEditIsShownOnceOrCounted(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 200 {
		var before, after []*manifest.Object
		want, total := map[string]int{}, 0
		objects, fields, values := 1+random.IntN(40), 1+random.IntN(30), 2+random.IntN(50)
		for i := range objects {
			old, now := "z: 0", "z: 0"
			for field := range fields {
				value := random.IntN(2) * random.IntN(values)
				old, now = fmt.Sprintf("%s, f%d: 0", old, field), fmt.Sprintf("%s, f%d: %d", now, field, value)
				if value != 0 {
					want[fmt.Sprintf("Widget/o%d f%d: 0 → %d", i, field, value)]++
					total++
				}
			}
			name := fmt.Sprint("o", i)
			before, after = append(before, object(t, widget, name, old)), append(after, object(t, widget, name, now))
		}
		rows, _ := Of(resultOf(before, after))
		shown := map[string]bool{}
		for _, row := range rows {
			total -= len(row.Objects) * (len(row.Edits) + row.Omitted)
			for _, edit := range row.Edits {
				text := spell([]Edit{edit})
				if shown[text] || slices.ContainsFunc(row.Objects, func(o Object) bool { return want[o.Name+" "+text] != 1 }) {
					t.Fatalf("%s is shown twice, or for an object that lacks it: %v", text, row.Objects)
				}
				shown[text] = true
			}
		}
		if total != 0 {
			t.Fatalf("%d edits are neither shown nor counted", total)
		}
	}
}

func TestAHugeEditDoesNotBuryASmallOne(t *testing.T) {
	var before, after []*manifest.Object
	for i, lines := range append(slices.Repeat([]int{900}, 30), 1) {
		name := fmt.Sprint("o", i)
		before = append(before, object(t, widget, name, `f: "a\n"`))
		after = append(after, object(t, widget, name, `f: "a\n`+strings.Repeat(name+`\n`, lines)+`"`))
	}
	rows, _ := Of(resultOf(before, after))
	if got := spell(rows[0].Edits) + "\n" + spell(rows[30].Edits); got != "f: lines: +900 -0\nf: lines: +1 -0\n+o30" {
		t.Errorf("got\n%s", got)
	}
}

func TestDescribeNamesEveryCluster(t *testing.T) {
	l := Locator{}
	apps := func(count int, name string, clusters ...string) (labels []string) {
		for _, cluster := range clusters {
			for i := range count {
				o := diff.Overlay{Cluster: cluster, App: fmt.Sprintf("%s/%s%d", cluster, name, i)}
				l[o.App], labels = o, append(labels, o.App)
			}
		}
		return labels
	}
	var overlays []string
	for i := range 40 {
		overlays = append(overlays, fmt.Sprintf("apps/a%d/overlays/dev", i), fmt.Sprintf("apps/a%d/overlays/prod", i))
	}
	l["hub/argocd/shop"] = diff.Overlay{Cluster: "hub", App: "hub/argocd/shop", Destination: "eu"}
	for want, labels := range map[string][]string{
		"overlays/{prod, staging}": {"overlays/prod", "overlays/staging"},
		"apps/{a, b}/prod":         {"apps/a/prod", "apps/b/prod"},
		"a, a/b":                   {"a", "a/b"},
		"argocd/shop on eu":        {"hub/argocd/shop"},
		"ns/{web0, web1} on clusters/{dev, prod}": apps(2, "ns/web", "clusters/dev", "clusters/prod"),
		"38 apps on each of dev, prod":            apps(38, "ns/app", "dev", "prod"),
		"ns/a0 on dev; ns/b0 on prod; plain": slices.Concat(apps(1, "ns/a", "dev"), apps(1, "ns/b", "prod"),
			[]string{"plain"}),
		"80 overlays: apps/{…/dev (40), …/prod (40)}": overlays,
	} {
		if got := l.Describe(labels); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
