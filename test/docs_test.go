package test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kmt/internal/testenv"
)

// TestDocs runs the console blocks of each page of the manual, in order, in one bash, beside a copy of examples/.
// A page that holds <!-- cluster --> gets a namespace of its own on the API server, which its output calls "default".
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	top, err := filepath.Glob(filepath.Join(testenv.Root(), "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(top, pages...) {
		source, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		steps, err := consoleSteps(source)
		if err != nil {
			t.Errorf("%s:%v", page, err)
		}
		if len(steps) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			results := play(t, steps, strings.Contains(string(source), "<!-- cluster -->"))
			for i, step := range steps {
				got := results[i]
				codeShown := i+1 < len(steps) && strings.Contains(steps[i+1].command, "$?")
				switch {
				case !matches(step.output, outputLines(got.output)):
					t.Errorf("%s:%d: $ %s\nprinted:\n%s\nbut the page shows:\n%s", page, step.line, step.command, got.output,
						strings.Join(step.output, "\n"))
				case got.code != "0" && got.output == "" && !codeShown:
					t.Errorf("%s:%d: $ %s\nexited %s in silence; if it should, show that with echo $?", page, step.line, step.command,
						got.code)
				}
			}
		})
	}
}

// A played step is what one command printed, and its exit code.
type played struct{ output, code string }

// play runs the steps in one shell, so that cd, variables and $? carry from each to the next.
func play(t *testing.T, steps []consoleStep, needsCluster bool) []played {
	work, home := t.TempDir(), t.TempDir()
	if err := os.CopyFS(filepath.Join(work, "examples"),
		os.DirFS(filepath.Join(testenv.Root(), "examples"))); err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	script := "end_of_step() { local code=$?; printf '\\0%d\\0' $code; return $code; }\n"
	for _, step := range steps {
		script += step.command + "\nend_of_step\n"
	}
	cmd := exec.Command("bash", "-c", script+"exit 0")
	cmd.Dir, cmd.Env = work, userEnv(t, home, filepath.Dir(kmtPath))
	var namespace string
	if needsCluster {
		var err error
		namespace, _, err = newNamespace(home)
		if err != nil {
			t.Fatal(err)
		}
	}
	out, err := cmd.CombinedOutput()
	if needsCluster {
		out = regexp.MustCompile(`\b`+namespace+`\b`).ReplaceAll(out, []byte("default"))
	}
	parts := strings.Split(string(out), "\x00")
	if err != nil || len(parts) != 2*len(steps)+1 {
		t.Fatalf("bash stopped after %d of %d commands (%v):\n%s", len(parts)/2, len(steps), err, parts[len(parts)-1])
	}
	results := make([]played, len(steps))
	for i := range results {
		results[i] = played{output: parts[2*i], code: parts[2*i+1]}
	}
	return results
}

// userEnv is the environment of someone with an empty home directory, and with bin, kubectl, kustomize, helm
// and jsonnet on PATH.
func userEnv(t *testing.T, home, bin string) []string {
	path := []string{bin}
	for _, tool := range []string{"kubectl", "kustomize", "helm", "jsonnet"} {
		path = append(path, filepath.Dir(testenv.Tool(t, tool)))
	}
	return append([]string{
		"PATH=" + strings.Join(append(path, os.Getenv("PATH")), string(os.PathListSeparator)),
		"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, ".kubeconfig"), "LC_ALL=C", "TZ=UTC", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=init.defaultBranch", "GIT_CONFIG_VALUE_0=main",
	}, testenv.NoNetwork()...)
}
