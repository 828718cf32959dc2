package test

import (
	"os"
	"path/filepath"
	"strings"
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

type workflowStep struct {
	Name, Uses, Run string
	With            struct{ Path string }
	ContinueOnError bool `json:"continue-on-error"`
}

func exampleSteps(t *testing.T, job string) []workflowStep {
	t.Helper()
	var workflow struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	data, err := os.ReadFile(exampleWorkflow())
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	return workflow.Jobs[job].Steps
}

// The step that runs kmt is run here as a runner would, in a clone.
func TestExampleWorkflowReviews(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "kustomization.yaml", "resources: [m.yaml]", "m.yaml", configMap("m", "one"))
	for _, step := range exampleSteps(t, "review") {
		switch step.Name {
		case "Compare with the base branch":
			c.env = append(c.env, "STEP="+step.Run)
		case "Annotate the new findings":
			c.env = append(c.env, "ANNOTATE="+step.Run, "CODE_SCANNING=true")
		case "Keep downloads":
			c.env = append(c.env, "KEPT="+step.With.Path)
		}
	}
	temp := t.TempDir()
	c.env = append(c.env, "RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+filepath.Join(temp, "summary"),
		"BASE=origin/main")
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

	// An error fails the check in the change that brings it, and in no later one.
	c.write("m.yaml", configMap("m", "two}, dta: {"))
	c.expect(1, step)
	c.expect(0, report, "### kmt diff: errors", "[unknown-field]")
	c.expect(0, `bash -ec "$ANNOTATE"`, "::error file=m.yaml,line=", "title=unknown-field::m.yaml:")
	c.expect(0, `cat "$RUNNER_TEMP/findings.sarif"`, `"ruleId": "unknown-field"`)
	c.expect(0, "git commit -qam typo && git update-ref refs/remotes/origin/main HEAD")
	c.write("m.yaml", configMap("m", "three}, dta: {"))
	c.expect(0, step)
	c.expect(0, report, "### kmt diff: changes", "1 from before the change")

	c.write("m.yaml", "[")
	c.expect(1, step)
	c.expect(0, report, "### kmt diff: errors", "m.yaml")
}

func TestExampleWorkflowReplacesAnOlderComment(t *testing.T) {
	t.Parallel()
	// This gh knows the pull request's head and one older comment, and prints what it is asked to send.
	const step = `gh() { case $2 in --paginate) echo 7;; */pulls/1) echo 1a2b;; *) echo "$*"; cat report.md;; esac; }
		set -e; eval "$STEP"`
	const update = "PATCH repos/shop/deploy/issues/comments/7 --field body=@report.md"
	c := newCheckout(t, "m.yaml", configMap("m", "one"))
	c.env = append(c.env, "GITHUB_REPOSITORY=shop/deploy", "NUMBER=1", "COMMIT=1a2b")
	for _, step := range exampleSteps(t, "comment") {
		if strings.HasPrefix(step.Uses, "actions/download-artifact") && !step.ContinueOnError {
			t.Error("a missing report ends the job before it comments")
		}
		if step.Run != "" {
			c.env = append(c.env, "STEP="+step.Run)
		}
	}
	c.expect(0, step, update, "### kmt diff: failed")
	c.expect(0, ": >report.md; "+step, update, "### kmt diff: failed")
	c.write("report.md", "### kmt diff: changes")
	c.expect(0, step, update, "### kmt diff: changes", "This is for commit 1a2b.")
	c.expect(0, `COMMIT=0ff1; [ -z "$(`+step+`)" ]`)
}
