package report

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"

	"kmt/internal/check"
	"kmt/internal/diag"
	"kmt/internal/escape"
)

// findingsVersion changes only if a program that reads the present format would misread the new one.
const findingsVersion = 1

// These types are described by schemas/check.schema.json.
type (
	jsonFindings struct {
		Version    int             `json:"version"`
		Findings   []jsonFinding   `json:"findings"`
		Failures   []jsonFailure   `json:"failures"`
		Checked    int             `json:"checked"`
		NotChecked []jsonKindCount `json:"notChecked"`
		Silenced   int             `json:"silenced"`
		// The published schema once allowed no further keys, so these are left out where they have nothing to say.
		Incomplete  bool             `json:"incomplete,omitzero"`
		NotRead     []diag.Skipped   `json:"notRead,omitempty"`
		Warnings    []jsonWarning    `json:"warnings,omitempty"`
		Untraced    []check.Untraced `json:"untraced,omitempty"`
		NotRendered []diag.Skipped   `json:"notRendered,omitempty"`
		Notes       []string         `json:"notes,omitempty"`
		Old         int              `json:"preexisting,omitzero"`
	}
	jsonFinding struct {
		Rule        diag.Code     `json:"rule"`
		Severity    diag.Severity `json:"severity"`
		File        string        `json:"file"`
		Line        int           `json:"line,omitzero"`
		Approximate bool          `json:"approximate,omitzero"`
		Object      jsonID        `json:"object,omitzero"`
		Field       string        `json:"field,omitzero"`
		Message     string        `json:"message"`
		Overlays    []string      `json:"overlays,omitzero"`
		Apps        []string      `json:"apps,omitzero"`
	}
	jsonFailure struct {
		Input   string `json:"input"`
		Message string `json:"message"`
	}
	jsonKindCount struct {
		Group string `json:"group"`
		Kind  string `json:"kind"`
		Count int    `json:"count"`
	}
)

// FindingsJSON writes a check's report for programs. Its lists are never null.
func FindingsJSON(w io.Writer, r *check.Report) error {
	return escape.JSON(w, newJSONFindings(r), "  ")
}

func newJSONFindings(r *check.Report) *jsonFindings {
	out := &jsonFindings{
		Version: findingsVersion, Checked: r.Checked, Silenced: r.Silenced, Incomplete: len(r.Skipped) > 0,
		NotRead: r.Skipped, Untraced: r.Untraced, Old: len(r.Old),
		Findings: []jsonFinding{}, Failures: []jsonFailure{}, NotChecked: []jsonKindCount{},
		Warnings: jsonWarnings(r.Warnings), Notes: linesOf(r.Notes),
	}
	for _, a := range r.NotRendered {
		out.NotRendered = append(out.NotRendered, diag.Skipped{Path: a.FullName(), Reason: a.NotRendered})
	}
	for _, f := range r.Findings {
		out.Findings = append(out.Findings, jsonFinding{
			Rule: f.Code, Severity: f.Severity, File: filepath.ToSlash(f.Pos.File), Line: f.Pos.Line, Approximate: f.Approximate,
			Object: jsonID(f.Object), Field: f.Path.String(), Message: f.Message, Overlays: f.Overlays, Apps: f.Apps,
		})
	}
	for _, failure := range r.Failures {
		out.Failures = append(out.Failures, jsonFailure{Input: failure.Input, Message: failure.Err.Error()})
	}
	for kind, count := range r.Unchecked {
		out.NotChecked = append(out.NotChecked, jsonKindCount{Group: kind.Group, Kind: kind.Kind, Count: count})
	}
	slices.SortFunc(out.NotChecked, func(a, b jsonKindCount) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
	return out
}
