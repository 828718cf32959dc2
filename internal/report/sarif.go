package report

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/check"
	"kmt/internal/diag"
	"kmt/internal/escape"
)

// These types are the part of SARIF 2.1.0 that kmt writes.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID      diag.Code `json:"id"`
		Short   sarifText `json:"shortDescription"`
		Full    sarifText `json:"fullDescription"`
		Help    sarifText `json:"help"`
		Default struct {
			Level diag.Severity `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	// A sarifResult with no rule is a notification.
	sarifResult struct {
		Rule      diag.Code       `json:"ruleId,omitempty"`
		Level     diag.Severity   `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// SARIF writes a check's report for code scanning. root is as for GitHub.
func SARIF(w io.Writer, r *check.Report, root, version string) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "kmt", Version: version}
	for _, about := range check.Describe() {
		rule := sarifRule{ID: about.Code, Short: sarifText{about.Summary}, Full: sarifText{about.Summary + "."}}
		rule.Help.Text = about.Summary + `. To silence it, put "# kmt:ignore ` + string(about.Code) + `" above the line.`
		rule.Default.Level = about.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
	}
	invocation := sarifInvocation{Successful: len(r.Failures) == 0}
	for _, a := range annotations(r) {
		result := sarifResult{Rule: a.rule, Level: a.level, Message: sarifMessage(a.message)}
		if a.pos.File != "" {
			result.Locations = []sarifLocation{sarifLocationOf(pathFrom(root, a.pos.File), a.pos.Line)}
		}
		if a.rule != "" {
			run.Results = append(run.Results, result)
		} else {
			result.Message = sarifMessage(a.title + ": " + strings.TrimPrefix(a.message, a.title+": "))
			invocation.Notifications = append(invocation.Notifications, result)
		}
	}
	run.Invocations = []sarifInvocation{invocation}
	const schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	return escape.JSON(w, sarifLog{schema, "2.1.0", []sarifRun{run}}, "  ")
}

// sarifMessage keeps users' text from being read as a placeholder or a link.
func sarifMessage(text string) sarifText {
	escapes := []string{"{", "{{", "}", "}}"}
	if strings.Contains(text, "](") {
		escapes = slices.Concat(escapes, []string{`\`, `\\`, "[", `\[`, "]", `\]`})
	}
	return sarifText{strings.NewReplacer(escapes...).Replace(text)}
}

// sarifLocationOf takes line 1 for a whole file, as GitHub needs a line.
func sarifLocationOf(file string, line int) (l sarifLocation) {
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		address.Scheme, address.Path = "file", "/"+strings.TrimPrefix(address.Path, "/")
	}
	l.Physical.Artifact.URI, l.Physical.Region.StartLine = address.String(), cmp.Or(line, 1)
	return l
}
