package predict

import (
	"fmt"
	"testing"
)

func TestUnmet(t *testing.T) {
	for name, test := range map[string]struct{ want, have, unmet string }{
		"defaults":           {"a: {b: 1}", "a: {b: 1, c: 2}, d: 3", ""},
		"dropped":            {"a: {b: 1, c: {d: 2}}", "a: {b: 1}", "a.c"},
		"altered":            {"a: x", "a: z", "a"},
		"zeros":              {`a: 0, b: "", c: false, d: {}, e: []`, "a: 5", ""},
		"quantities":         {"a: 0.5, b: 2048Mi", "a: 500m, b: 2Gi", ""},
		"another quantity":   {"a: 1Gi", "a: 1G", "a"},
		"a large number":     {"a: 4294967295", "a: 4.294967295e+9", ""},
		"another order":      {"a: [x, z]", "a: [z, w, x]", ""},
		"one of two is lost": {"a: [{port: 1, p: x}, {port: 1, p: z}]", "a: [{port: 1, p: x}]", "a[1]"},
		"inside an item":     {"a: [{name: m, b: 1}]", "a: [{name: m, b: 2}]", "a[name=m].b"},
	} {
		got := fmt.Sprint(unmet(nil, object(t, test.want).Object, object(t, test.have).Object))
		if got != "["+test.unmet+"]" {
			t.Errorf("%s: got %s, want %s", name, got, test.unmet)
		}
	}
}
