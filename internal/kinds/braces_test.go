package kinds

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	for pattern, want := range map[string]string{
		"spec/a":                    "spec/a",
		"spec/{a, b}Ref/{,tls/}key": "spec/aRef/key spec/aRef/tls/key spec/bRef/key spec/bRef/tls/key",
		"spec/{a/{b,c},d}":          "spec/a/b spec/d spec/a/c",
		"spec/{a,b":                 `"spec/{a,b" is not a path such as spec/{read,write}/secretName`,
		"spec/{,a}/b":               `"spec//b" is not a path such as spec/{read,write}/secretName`,
		strings.Repeat("{a,b}", 60): "the braces expand to more than the limit of 1000 paths",
	} {
		paths, err := expand([]string{pattern})
		got := strings.Join(paths, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", pattern, got, want)
		}
	}
}
