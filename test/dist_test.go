//go:build dist

package test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kmt/internal/testenv"
)

// mustRun returns what a command printed, with env added to its environment.
func mustRun(t *testing.T, dir string, env []string, line ...string) string {
	t.Helper()
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", line, err, out)
	}
	return string(out)
}

// freshClone returns a clone of the checkout's last commit, so that no untracked file can help.
func freshClone(t *testing.T) string {
	dir := t.TempDir()
	mustRun(t, dir, nil, "git", "clone", "-q", "file://"+testenv.Root(), ".")
	return dir
}

// doMainJob diffs an edit against a server with the kmt in bin, from a directory that holds the examples.
func doMainJob(t *testing.T, bin, dir string) {
	home := t.TempDir()
	if _, _, err := newNamespace(home); err != nil {
		t.Fatal(err)
	}
	out := mustRun(t, dir, userEnv(t, home, bin), "bash", "-c",
		`command -v kmt; kubectl apply -k examples/nginx/before && kmt diff examples/nginx/after; [ $? = 1 ]`)
	if !strings.HasPrefix(out, filepath.Join(bin, "kmt")+"\n") || !strings.Contains(out, "\n@@") {
		t.Errorf("no diff from %s:\n%s", bin, out)
	}
}

func TestDistArchiveWorksOnItsOwn(t *testing.T) {
	clone, unpacked, target := freshClone(t), t.TempDir(), runtime.GOOS+"_"+runtime.GOARCH
	mustRun(t, clone, nil, "git", "tag", "v7.8.9")
	mustRun(t, clone, []string{"DOWNLOAD_URL=https://example.invalid/kmt"}, "make", "dist", "TARGETS="+target)
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(clone, "dist", name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	archive := "kmt_7.8.9_" + target + ".tar.gz"
	sum := fmt.Sprintf("%x", sha256.Sum256(read(archive)))
	if got := string(read("checksums.txt")); got != sum+"  "+archive+"\n" {
		t.Errorf("checksums.txt: %s", got)
	}
	var krew struct {
		Spec struct {
			Version   string
			Platforms []struct{ Bin, URI, SHA256 string }
		}
	}
	want := fmt.Sprintf("{v7.8.9 [{kmt https://example.invalid/kmt/%s %s}]}", archive, sum)
	if err := yaml.Unmarshal(read("krew/kmt.yaml"), &krew); err != nil || fmt.Sprint(krew.Spec) != want {
		t.Errorf("krew manifest: got %v, want %s (%v)", krew.Spec, want, err)
	}

	mustRun(t, unpacked, nil, "tar", "-xzf", filepath.Join(clone, "dist", archive))
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	mustRun(t, unpacked, nil, "ls", "LICENSE", "docs/install.md", "man/kmt.1", "man/kmt-schema-merge.1",
		"completions/kmt.bash", "completions/_kmt", "completions/kmt.fish", "completions/kmt.ps1")
	program := filepath.Join(unpacked, "kmt")
	if got := mustRun(t, unpacked, nil, program,
		"version"); got != "kmt v7.8.9\n"+strings.SplitAfter(run(t, "", kmtPath, "version").stdout, "\n")[1] {
		t.Errorf("kmt version: %s", got)
	}
	if runtime.GOOS == "linux" {
		binary, err := elf.Open(program)
		if err != nil {
			t.Fatal(err)
		}
		defer binary.Close() //nolint:errcheck // only read
		if binary.Section(".interp") != nil {
			t.Error("kmt is not static")
		}
	}
	doMainJob(t, unpacked, unpacked)
}

func TestDistFromSourceInstallsOneProgram(t *testing.T) {
	clone, bin := freshClone(t), t.TempDir()
	mustRun(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/kmt")
	// This is what pre-commit runs.
	mustRun(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./...")
	if got := mustRun(t, bin, nil, "ls"); got != "kmt\n" {
		t.Errorf("installed:\n%s", got)
	}
	doMainJob(t, bin, clone)
}
