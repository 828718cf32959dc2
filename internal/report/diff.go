package report

import (
	"slices"
	"strings"

	"kmt/internal/check"
	"kmt/internal/diag"
	"kmt/internal/diff"
)

// A Diff is all that one report tells of a change.
type Diff struct {
	*diff.Result
	// Check has the findings that the change brings. It is nil unless they were asked for.
	Check *check.Report
}

// WithCheck joins a review and the check of the same change. What both have found is told once. r may be nil.
func WithCheck(d *diff.Result, r *check.Report) Diff {
	if r == nil {
		return Diff{Result: d}
	}
	among := func(findings []check.Finding) func(diag.Diagnostic) bool {
		return func(problem diag.Diagnostic) bool {
			return slices.ContainsFunc(findings, func(f check.Finding) bool {
				return f.Severity == problem.Severity && strings.Contains(problem.Error(), f.Pos.String()+": "+sentenceOf(f))
			})
		}
	}
	// The review takes every problem of a renamed app for new. An old one still fails it if the app is not rendered.
	isReason := func(problem diag.Diagnostic) bool {
		return slices.ContainsFunc(d.Review.Overlays, func(o diff.Overlay) bool {
			return o.Status.Fails() && strings.Contains(problem.Error(), o.Reason)
		})
	}
	d.Errors = slices.DeleteFunc(d.Errors, func(problem diag.Diagnostic) bool {
		return among(r.Findings)(problem) || among(r.Old)(problem) && !isReason(problem)
	})
	d.Warnings = slices.DeleteFunc(d.Warnings, among(r.Findings))
	failed := slices.Concat(d.Review.Labels(diff.OverlayBroken), d.Review.Labels(diff.OverlayNotBuilt))
	for _, failure := range r.Failures {
		if !slices.Contains(failed, failure.Target) {
			d.Errors = append(d.Errors, diag.Of(failure.Err))
		}
	}
	return Diff{d, r}
}

// Fails reports whether the apply would fail, kmt could not tell, or the change brings an error.
func (d Diff) Fails() bool { return d.Result.Fails() || d.checkFails(d.Strict) }

func (d Diff) checkFails(strict bool) bool { return d.Check != nil && d.Check.Fails(strict) }

func (d Diff) findingLines() (lines []string) {
	for i := 0; d.Check != nil && i < len(d.Check.Findings); i++ {
		lines = append(lines, findingLine(d.Check, d.Check.Findings[i]))
	}
	return lines
}

// checkTotals returns "" if there was no check.
func (d Diff) checkTotals() string {
	if d.Check == nil {
		return ""
	}
	text := " Check: " + findingCounts(d.Check) + "."
	if n := d.Check.UncheckedObjects(); n > 0 {
		text += " No schema was found for " + diag.Count(n, "object") + "."
	}
	if n := len(d.Check.Untraced); n > 0 {
		text += " Some rules were skipped in " + diag.Count(n, "build") + "; kmt check says why."
	}
	return text
}
