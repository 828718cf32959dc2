package test

import (
	"os"
	"path/filepath"
	"testing"
)

// make test trusts hack/gotest with its verdict, so a failure must never get lost in it.
func TestGotestKeepsFailuresAndNamesSkips(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if out := run(t, "", "go", "build", "-tags=tools", "-o", dir, "kmt/hack/gotest"); out.code != 0 {
		t.Fatal(out.stderr)
	}
	c := checkout{t: t, dir: dir, env: append(os.Environ(), "GOTEST="+filepath.Join(dir, "gotest"))}
	c.write("go.mod", "module m\n", "broken/a_test.go", "package broken\nvar _ = missing", "a_test.go", `package m
		import ("os"; "testing")
		func TestPasses(t *testing.T) { t.Log("noise") }
		func TestSkips(t *testing.T) { t.Log("noise"); t.Skip("no data") }
		func TestFails(t *testing.T) { t.Error("wrong answer") }
		func TestDies(t *testing.T) { t.Log("last words"); os.Exit(3) }`)
	c.expect(0, `$GOTEST -run Passes`, "ok  \tm\t", "\nNo tests were skipped.\n")
	c.expect(0, `$GOTEST -run 'Passes|Skips'`, "ok  \tm\t", "\nSkipped 1: no data\n    m TestSkips\n")
	c.expect(1, `$GOTEST -run 'Passes|Skips' | grep -E 'noise|RUN|PASS'`)
	c.expect(1, `$GOTEST -run Fails`, "--- FAIL: TestFails", "wrong answer", "FAIL\tm\t")
	c.expect(1, `$GOTEST -run Dies`, "last words", "FAIL\tm\t")
	c.expect(1, `$GOTEST ./broken`, "undefined: missing", "[build failed]")
}
