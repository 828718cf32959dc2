package review

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/app"
	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// overlay renders objects, one to a line, as an overlay that sets a namespace, a prefix and a suffix would.
// ENV stands for its name, and HASH for kustomize's hash of the first object.
func overlay(t *testing.T, env, objects string) rendered {
	t.Helper()
	lines := strings.Split(strings.ReplaceAll(objects, "ENV", env), "\n")
	hash, err := (&hasher.Hasher{}).Hash(yaml.MustParse(lines[0]))
	if err != nil {
		t.Fatal(err)
	}
	docs, err := manifest.Parse("test", []byte(strings.ReplaceAll("---\n"+strings.Join(lines, "\n---\n"), "HASH", hash)))
	if err != nil {
		t.Fatal(err)
	}
	return rendered{exists: true, objects: manifest.Objects(docs), Affixes: app.Affixes{
		Namespaces: []string{env, ""}, Prefixes: []string{env + "-", ""}, Suffixes: []string{"-" + env, ""},
	}}
}

func object(kind, name, entries string) string {
	return "{apiVersion: v1, kind: " + kind + ", metadata: {namespace: ENV, name: " + name + "}, " + entries + "}"
}

func TestWhichEditsOfTwoOverlaysAreShared(t *testing.T) {
	type change struct{ before, after string }
	data := func(entries string) string { return object("ConfigMap", "ENV-app-ENV", "data: {"+entries+"}") }
	pod := func(spec string) string { return "\n" + object("Pod", "ENV-web-ENV", "spec: {"+spec+"}") }
	generated := func(entries string) string {
		return object("ConfigMap", "ENV-app-ENV-HASH", "data: {"+entries+"}") +
			pod("volumes: [{name: v, configMap: {name: ENV-app-ENV-HASH}}]")
	}
	account := object("ServiceAccount", "ENV-robot-ENV", "")
	edited := change{data("a: old"), data("a: new")}
	renamed := func(from, to string) change {
		return change{strings.ReplaceAll(edited.before, from, to), strings.ReplaceAll(edited.after, from, to)}
	}
	// prod makes the same change as dev, unless it has its own.
	for name, test := range map[string]struct {
		dev, prod     change
		edits, shared int
	}{
		"same edit":      {edited, change{}, 1, 1},
		"other context":  {change{data("a: old, b: ENV"), data("a: new, b: ENV")}, change{}, 1, 1},
		"object added":   {change{account, account + pod("")}, change{}, 1, 1},
		"object removed": {change{account + pod(""), account}, change{}, 1, 1},
		"reference": {change{account + pod("a: b"), account + pod("a: b, serviceAccountName: ENV-robot-ENV")},
			change{}, 1, 1},
		"other hashes": {change{generated("a: old, b: ENV"), generated("a: new, b: ENV")}, change{}, 2, 2},

		"other new value":          {edited, change{data("a: old"), data("a: newer")}, 1, 0},
		"other old value":          {edited, change{data("a: older"), data("a: new")}, 1, 0},
		"reversed":                 {edited, change{edited.after, edited.before}, 1, 0},
		"other object":             {edited, renamed("app", "db"), 1, 0},
		"other kind":               {edited, renamed("ConfigMap", "Widget"), 1, 0},
		"same lines, other field":  {edited, renamed(" data:", " spec:"), 1, 0},
		"value like the namespace": {change{data("a: old"), data("a: ENV")}, change{}, 1, 0},
		"value like a name":        {change{data("a: old"), data("a: ENV-app-ENV")}, change{}, 1, 0},
		"name of no object":        {change{data("name: old"), data("name: ENV-db-ENV")}, change{}, 1, 0},
		"foreign namespace":        {change{data("namespace: old"), data("namespace: ENV-db")}, change{}, 1, 0},
	} {
		if test.prod == (change{}) {
			test.prod = test.dev
		}
		all := edits{}
		for env, c := range map[string]change{"dev": test.dev, "prod": test.prod} {
			made := compare(overlay(t, env, c.before), overlay(t, env, c.after), "", diff.Options{}).edits
			if len(made) != test.edits {
				t.Errorf("%s: %s has %d edits, want %d", name, env, len(made), test.edits)
			}
			all.add(env, made)
		}
		if shared := 2*test.edits - len(all); shared != test.shared {
			t.Errorf("%s: %d edits are shared, want %d", name, shared, test.shared)
		}
	}
}

func TestNamesakesInOneOverlayKeepTheirOwnEdits(t *testing.T) {
	side := func(value string) rendered {
		one := object("ConfigMap", "app", "data: {a: "+value+"}")
		return overlay(t, "dev", one+"\n"+strings.Replace(one, "ENV", "other", 1))
	}
	made := compare(side("old"), side("new"), "", diff.Options{}).edits
	if len(made) != 2 || made[0].key == made[1].key {
		t.Errorf("got %d edits, want 2 with different keys", len(made))
	}
}

func TestOnlyAffixesOfBothSidesAreTakenOff(t *testing.T) {
	for _, test := range []struct{ before, after, name, want string }{
		{"eu- dev-", "eu- dev-", "eu-dev-web", "web"},
		{"dev-", "dev-", "dev-dev-web", "dev-web"},
		{"dev", "dev", "dev", "dev"},
		{"dev-", "test-", "dev-web", "dev-web"},
		{"", "dev-", "dev-web", "dev-web"},
	} {
		before := overlay(t, "dev", object("Pod", test.name, ""))
		before.Prefixes = strings.Fields(test.before)
		names := newNameNormalizer(before, rendered{Affixes: app.Affixes{Prefixes: strings.Fields(test.after)}}).names
		if got := names[test.name]; got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
