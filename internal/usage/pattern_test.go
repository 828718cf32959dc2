package usage

import (
	"slices"
	"testing"
)

func TestPatternsKeepWhatIsCertainOfAPath(t *testing.T) {
	for text, want := range map[string][]pattern{
		"path: ./apps/shop/":                    {"apps/shop"},
		"  - path: 'shop' # the shop":           {"shop"},
		`{"path": "shop", "name": "other"}`:     {"shop"},
		"path: teams/{{ .Values.team }}/prod":   {"teams/*/prod"},
		"path: ./apps/${CLUSTER:=prod}":         {"apps/*"},
		"path: ./apps/<< inputs.name >>":        {"apps/*"},
		"path: {{ .Values.path | quote }}":      {anyPath},
		"path: clusters/<stand-in label>":       {"clusters/*"},
		"files: [$values/a/b.yaml, ../c.yaml]":  {"a/b.yaml", "c.yaml"},
		"name: {{ .Values.a }}/{{ .Values.b }}": nil,
		"repoURL: https://git.example/a.git":    nil,
		"# path: retired":                       nil,
		"mountPath: data":                       nil,
		"path: /":                               nil,
	} {
		if got := slices.Compact(patternsIn(text)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyTheDocumentsOfAppsHavePatterns(t *testing.T) {
	got := patternsOfApps("path: probe\n---\nrepoURL: x\npath: shop\n---\nrepoURL: x\nopenAPIV3Schema: {path: crd}\n")
	if want := []pattern{"shop"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPatternMatchesTheEndOfAPath(t *testing.T) {
	for _, test := range []struct {
		pattern pattern
		path    string
		want    bool
	}{
		{"apps/shop", "/apps/shop", true},
		{"apps/shop", "/fleet/apps/shop", true},
		{"apps/shop", "/myapps/shop", false},
		{"apps/shop", "/apps/shop2", false},
		{"apps/*/prod", "/apps/a/b/prod", true},
		{"apps/*/prod", "/apps/prod", true},
		{"apps/*/prod", "/apps/a/staging", false},
		{"*values/a.yaml", "/values/a.yaml", true},
		{"a.b/*", "/axb/c", false},
	} {
		if got := test.pattern.matcher()(test.path); got != test.want {
			t.Errorf("%s on %s: got %t", test.pattern, test.path, got)
		}
	}
}
