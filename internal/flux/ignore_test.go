package flux

import (
	"strings"
	"testing"

	"github.com/fluxcd/pkg/sourceignore"
)

func TestDefaultIgnoresAgreeWithFlux(t *testing.T) {
	names := []string{"app", "app.yaml"}
	for _, list := range []string{
		sourceignore.ExcludeVCS, sourceignore.ExcludeExt, sourceignore.ExcludeCI, sourceignore.ExcludeExtra,
	} {
		names = append(names, strings.Split(strings.ReplaceAll(list, "*", "x"), ",")...)
	}
	theirs := sourceignore.NewDefaultMatcher(nil, nil)
	for _, name := range names {
		for _, form := range []string{"@", "a/@", "@/b.yaml", "a/@/b/c"} {
			path := strings.Split(strings.Replace(form, "@", strings.Trim(name, "/"), 1), "/")
			for _, isDir := range []bool{true, false} {
				if got, want := defaultIgnores().Match(path, isDir), theirs.Match(path, isDir); got != want {
					t.Errorf("%v, directory %t: got %t", path, isDir, got)
				}
			}
		}
	}
}
