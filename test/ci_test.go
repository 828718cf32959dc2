package test

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"kmt/internal/testenv"
)

func exampleWorkflow() string { return filepath.Join(testenv.Root(), "examples", "ci", "review.yaml") }

func TestExampleWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	if got := run(t, "", testenv.Tool(t, "actionlint"), exampleWorkflow()); got.code != 0 {
		t.Error(got.stdout, got.stderr)
	}
}

// The step that runs kmt is run here as a runner would, in a clone. The steps that talk to GitHub are only linted.
func TestExampleWorkflowReviews(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Name, Run string
				With      struct{ Path string }
			}
		}
	}
	data, err := os.ReadFile(exampleWorkflow())
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	c := newCheckout(t, "kustomization.yaml", "resources: [m.yaml]", "m.yaml", configMap("m", "one"))
	for _, step := range workflow.Jobs["review"].Steps {
		switch step.Name {
		case "Compare with the base branch":
			c.env = append(c.env, "STEP="+step.Run)
		case "Keep downloads":
			c.env = append(c.env, "KEPT="+step.With.Path)
		}
	}
	temp := t.TempDir()
	c.env = append(c.env, "RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+filepath.Join(temp, "summary"),
		"GITHUB_BASE_REF=main")
	const step, report = `bash -ec "$STEP"`,
		`cmp "$GITHUB_STEP_SUMMARY" "$RUNNER_TEMP/report.md" && cat "$GITHUB_STEP_SUMMARY" && rm "$GITHUB_STEP_SUMMARY"`

	c.expect(0, `[ "$(kmt cache dir)" = "$HOME${KEPT#\~}" ]`)
	c.expect(1, step, "unknown git revision")
	c.expect(0, report, "### kmt diff: failed")

	c.expect(0, "git update-ref refs/remotes/origin/main HEAD")
	c.expect(0, step)
	c.expect(0, report, "### kmt diff: no changes")

	c.write("m.yaml", configMap("m", "two"))
	c.expect(0, step)
	c.expect(0, report, "### kmt diff: changes", "+  k: two")

	c.write("m.yaml", "[")
	c.expect(1, step)
	c.expect(0, report, "### kmt diff: incomplete", "m.yaml")
}
