package test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kmt/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected files of scripts whose cmp fails")

// TestScript runs testdata/script/AREA/NAME.txtar as TestScript/AREA/NAME.
// Scripts find kmt, kubectl, kustomize and helm on PATH, and the checkout at $ROOT.
// Under the condition [corpus], the public data is at $CORPUS. Otherwise $NO_CORPUS is the reason to skip.
func TestScript(t *testing.T) {
	path := []string{filepath.Dir(kmtPath)}
	for _, tool := range []string{"kubectl", "kustomize", "helm"} {
		path = append(path, filepath.Dir(testenv.Tool(t, tool)))
	}
	path = append(path, os.Getenv("PATH"))
	corpus, corpusErr := testenv.FindCorpus(".")
	areas, err := filepath.Glob(filepath.Join(testenv.Root(), "testdata", "script", "*"))
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		t.Run(filepath.Base(area), func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir:           area,
				UpdateScripts: *update,
				Setup: func(env *testscript.Env) error {
					env.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
					env.Setenv("ROOT", testenv.Root())
					env.Setenv("CORPUS", corpus)
					env.Setenv("NO_CORPUS", testenv.ErrNoCorpus.Error())
					env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
					env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, ".kubeconfig"))
					env.Setenv("GORACE", raceOptions(filepath.Base(area)+"-"+filepath.Base(env.WorkDir)))
					env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
					for _, variable := range testenv.NoNetwork() {
						name, value, _ := strings.Cut(variable, "=")
						env.Setenv(name, value)
					}
					for _, role := range []string{"AUTHOR", "COMMITTER"} {
						env.Setenv("GIT_"+role+"_NAME", "test")
						env.Setenv("GIT_"+role+"_EMAIL", "test@example.invalid")
					}
					return nil
				},
				Condition: func(condition string) (bool, error) {
					if condition != "corpus" {
						return false, fmt.Errorf("unknown condition %q", condition)
					}
					if errors.Is(corpusErr, testenv.ErrNoCorpus) {
						return false, nil
					}
					return true, corpusErr
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"exits": cmdExits, "cluster": cmdCluster, "replace": cmdReplace, "commit": cmdCommit, "undo": cmdUndo,
					"serve": cmdServe, "registry": cmdRegistry, "expand": cmdExpand, "tool": cmdTool, "flux": cmdFlux,
				},
			})
		})
	}
}

// exits CODE PROGRAM ARGS...: run a program and require that exit code.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// cluster: point $KUBECONFIG at a new namespace, $NS, on the shared server.
// Scripts run side by side, so each gives its cluster-scoped objects names of its own.
func cmdCluster(ts *testscript.TestScript, _ bool, _ []string) {
	name, _, err := newNamespace(ts.Getenv("WORK"))
	ts.Check(err)
	ts.Setenv("NS", name)
}

// flux ARGS...: apply with Flux's own library, as test/fluxoracle/apply.go says.
func cmdFlux(ts *testscript.TestScript, mustFail bool, args []string) {
	oracle, err := fluxOracle()
	ts.Check(err)
	if err := ts.Exec(oracle, args...); (err != nil) != mustFail {
		ts.Fatalf("Flux: %v", err)
	}
}

// replace FILE OLD NEW: edit a file in place. \n stands for a newline.
func cmdReplace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	from, to := strings.ReplaceAll(args[1], `\n`, "\n"), strings.ReplaceAll(args[2], `\n`, "\n")
	if !strings.Contains(text, from) {
		ts.Fatalf("%s does not hold %q", args[0], from)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, from, to)), 0o666))
}

// commit: commit all that is in the directory to main, in a new repository if need be.
func cmdCommit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-ec", "[ -d .git ] || git init -q -b main; git add -A; git commit -qm more"))
}

// undo: go back to the last commit.
func cmdUndo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-ec", "git reset -q --hard; git clean -qfd"))
}
