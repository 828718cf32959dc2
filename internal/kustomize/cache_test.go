package kustomize

import (
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestCacheTellsApartAllThatPrintsDifferently(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		"a: 1", "a: '1'", "a: !!str 1", "a: [1]", "a: [[1]]", "a: [[], 1]", "a: {1: }", "a1:", "a: b\nc: d", "a: {b: {c: d}}",
		"a: |\n b\n", "a: b",
	} {
		key := string(appendNode(nil, yaml.MustParse(text).YNode()))
		if other, taken := seen[key]; taken {
			t.Errorf("%q is taken for %q", text, other)
		}
		seen[key] = text
	}
	if moved := appendNode(nil, yaml.MustParse("\n\na:   1").YNode()); seen[string(moved)] != "a: 1" {
		t.Error("an object that stands on another line is not found")
	}
}
