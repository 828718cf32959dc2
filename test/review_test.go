package test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A checkout is a git repository, and the environment of a user who works in it.
type checkout struct {
	t   *testing.T
	dir string
	env []string
}

// newCheckout commits files, given as a name and a content by turns.
func newCheckout(t *testing.T, files ...string) checkout {
	c := checkout{t: t, dir: t.TempDir(), env: userEnv(t, t.TempDir(), filepath.Dir(kmtPath))}
	c.write(files...)
	c.expect(0, "git init -q && git add -A && git commit -qm first")
	return c
}

func (c checkout) write(files ...string) {
	c.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		path := filepath.Join(c.dir, files[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			c.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[1]), 0o666); err != nil {
			c.t.Fatal(err)
		}
	}
}

// expect runs a shell command, and requires an exit code and that stdout and stderr hold each of want.
func (c checkout) expect(code int, command string, want ...string) {
	c.t.Helper()
	cmd := exec.Command("bash", "-c", command)
	cmd.Dir, cmd.Env = c.dir, c.env
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		c.t.Fatalf("%s: want exit code %d, got %v\n%s", command, code, err, out)
	}
	for _, text := range want {
		if !strings.Contains(string(out), text) {
			c.t.Fatalf("%s: want %q in:\n%s", command, text, out)
		}
	}
}

// snapshot describes every file and directory, those of .git too.
func (c checkout) snapshot() map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(c.dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(path) // a directory has none
		files[path] = fmt.Sprintf("%v %v %x", info.Mode(), info.ModTime(), sha256.Sum256(data))
		return nil
	})
	if err != nil {
		c.t.Fatal(err)
	}
	return files
}

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: %s}}\n", name, value)
}

func TestReviewLeavesTheRepositoryAlone(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "kustomization.yaml", "resources: [a.yaml, b.yaml, c.yaml]",
		"a.yaml", configMap("a", "one"), "b.yaml", configMap("b", "one"), "c.yaml", configMap("c", "one"))
	c.write("a.yaml", configMap("a", "staged"))
	c.expect(0, "git add a.yaml")
	c.write("b.yaml", configMap("b", "unstaged"), "new.txt", "untracked")
	// A file with a new time and the old content is what makes git rewrite its index.
	if err := os.Chtimes(filepath.Join(c.dir, "c.yaml"), time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	before := c.snapshot()
	c.expect(1, "kmt diff --base main", "+  k: staged", "+  k: unstaged")
	c.expect(0, "kmt list --base main && kmt build --all --base main")
	if difference := cmp.Diff(before, c.snapshot()); difference != "" {
		t.Error(difference)
	}
}
