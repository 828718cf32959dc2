package test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"kmt/internal/testenv"
)

type preCommitHook struct {
	ID, Files, Exclude string
	Stages             []string
}

func preCommitHooks(t *testing.T) (hooks []preCommitHook) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), ".pre-commit-hooks.yaml"))
	if err == nil {
		err = yaml.Unmarshal(data, &hooks)
	}
	if err != nil || len(hooks) == 0 {
		t.Fatalf("got %d hooks, %v", len(hooks), err)
	}
	return hooks
}

// A hook with no stages runs in all of them, even after a checkout.
func TestPreCommitHooksNameTheirStages(t *testing.T) {
	t.Parallel()
	for _, hook := range preCommitHooks(t) {
		if !slices.Contains(hook.Stages, "pre-commit") || slices.Contains(hook.Stages, "commit-msg") {
			t.Errorf("%s runs in %q", hook.ID, hook.Stages)
		}
	}
}

func TestPreCommitPassesOnlyManifests(t *testing.T) {
	t.Parallel()
	hooks := preCommitHooks(t)
	i := slices.IndexFunc(hooks, func(hook preCommitHook) bool { return hook.ID == "kmt-check-files" })
	if i < 0 {
		t.Fatal("there is no hook kmt-check-files")
	}
	files, exclude := regexp.MustCompile(hooks[i].Files), regexp.MustCompile(hooks[i].Exclude)
	for name, want := range map[string]bool{
		"web.yaml": true, "web.yml": true, "web.json": true, "flux-kustomization.yaml": true,
		"kustomization.yaml": false, "kustomization.yml": false, "Kustomization": false, "README.md": false,
		".kmt.yaml": false, ".argocd-source.yaml": false, ".argocd-source-web.yaml": false,
	} {
		for _, path := range []string{name, "apps/web/" + name} {
			if got := files.MatchString(path) && !exclude.MatchString(path); got != want {
				t.Errorf("%s: passed to kmt is %t, want %t", path, got, want)
			}
		}
	}
}
