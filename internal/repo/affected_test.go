package repo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"kmt/internal/kustomize"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// A shuffler edits a few directories at random, so that files, directories and links keep taking each other's places.
type shuffler struct {
	*rand.Rand
	t   *testing.T
	top string
}

func (s shuffler) pick(from ...string) string { return from[s.IntN(len(from))] }

func (s shuffler) directory() string { return s.pick("a", "b", "c", "d", "a/sub", "e f") }

func (s shuffler) git(args ...string) {
	cmd := exec.Command("git", append([]string{"-C", s.top, "-c", "user.name=test", "-c",
		"user.email=test@example.invalid"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// edit ignores errors: a step that cannot be made, such as writing below a dangling link, is one less step.
func (s shuffler) edit() {
	dir := filepath.Join(s.top, s.directory())
	towards := func(target string) string {
		path, _ := filepath.Rel(dir, filepath.Join(s.top, target))
		return path
	}
	file := filepath.Join(dir, s.pick("data", "data", "kustomization.yaml"))
	switch s.IntN(12) {
	case 0:
		_ = os.RemoveAll(s.pick(dir, file))
	case 1:
		_ = os.RemoveAll(dir)
		_ = os.Symlink(filepath.Join(filepath.Base(dir), towards(s.directory())), dir)
	case 2:
		_ = os.RemoveAll(file)
		_ = os.Symlink(towards(filepath.Join(s.directory(), filepath.Base(file))), file)
	case 3:
		_ = os.Rename(dir, filepath.Join(s.top, s.directory()))
	case 4, 5:
		_ = os.WriteFile(filepath.Join(dir, "data"), fmt.Append(nil, s.Int()), 0o666)
	default:
		_ = os.Remove(dir) // if it is a link
		_ = os.MkdirAll(dir, 0o777)
		text := fmt.Sprintf("configMapGenerator: [{name: m%d, files: [%s]}]\n", s.Uint32(),
			s.pick("data", "data", towards(s.directory()+"/data")))
		if s.IntN(2) == 0 {
			text += fmt.Sprintf("resources: [%s]\n", towards(s.directory()))
		}
		_ = os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(text), 0o666)
		_ = os.WriteFile(filepath.Join(dir, "data"), fmt.Append(nil, s.Int()), 0o666)
	}
}

func rendered(dir string, files filesys.FileSystem) string {
	result, err := kustomize.NewBuilder(2).Build(context.Background(), dir,
		kustomize.Options{FS: files, LoadAnywhere: true})
	if err != nil {
		return "fails"
	}
	text, _ := result.YAML()
	return string(text)
}

// git's own checkout of the base is the oracle, for the old tree and for which overlays are affected.
func TestComparisonAgreesWithACheckout(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	differing := 0
	for seed := range uint64(60) {
		s := shuffler{rand.New(rand.NewPCG(seed, 0)), t, t.TempDir()}
		s.git("init", "-q", "-b", "main")
		for range 20 {
			s.edit()
		}
		s.git("add", "-A")
		s.git("commit", "-qm", "first", "--allow-empty")
		checkout := t.TempDir()
		s.git("checkout-index", "--all", "--prefix="+checkout+"/")
		s.git("checkout", "-qb", "topic")
		for _, then := range [][]string{{"commit", "-qam", "second", "--allow-empty"}, {"add", "-A"}, nil} {
			for range s.IntN(3) {
				s.edit()
			}
			if then != nil {
				s.git(then...)
			}
		}

		c, err := Open(t.Context(), s.top, Base{Revision: "main"})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		roots, err := c.Roots([]Rule{{Glob: "**", Include: true}})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, name := range []string{"a", "b", "c", "d", "e f"} {
			before, after := rendered(filepath.Join(checkout, name), nil), rendered(filepath.Join(s.top, name), nil)
			if got := rendered(filepath.Join(s.top, name), c.Old.FS()); got != before {
				t.Errorf("seed %d: %s builds from the old tree as\n%s\nbut from a checkout as\n%s", seed, name, got, before)
			}
			if before != after {
				differing++
				if !slices.ContainsFunc(roots, func(r Root) bool { return r.Name == name && c.Affects(r) }) {
					t.Errorf("seed %d: %s changes, but is not among the affected", seed, name)
				}
			}
		}
	}
	if differing < 50 {
		t.Errorf("only %d overlays changed, which proves little", differing)
	}
}
