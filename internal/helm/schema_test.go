package helm

import (
	"fmt"
	"testing"
)

func TestViolationsIn(t *testing.T) {
	const start = "values don't meet the specifications of the schema(s) in the following chart(s):\nweb:\n"
	values := Values{"a/b": []any{"x"}, "sub": Values{"port": "x", "stray": true}}
	for report, want := range map[string]string{
		"- at '/a~1b/0': got string, want integer":                        `[["a/b"][0]]`,
		"- at '': 'allOf' failed\n  - at '/port': got string":             "[sub.port]",
		"- at '/sub': additional properties 'stray' not allowed":          "[sub.stray]",
		"- sub.port: Invalid type.\n- (root): name is required":           "[sub.port ]",
		"- (root): Additional property sub is not allowed\nanything else": "[sub]",
	} {
		var paths []string
		for _, v := range violationsIn(start + report) {
			path, _ := v.in(values)
			paths = append(paths, path.String())
		}
		if got := fmt.Sprint(paths); got != want {
			t.Errorf("%s: got %s, want %s", report, got, want)
		}
	}
}
