package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kmt/internal/check"
	"kmt/internal/diag"
	"kmt/internal/escape"
)

// Findings writes a line for each finding, in the form that editors can jump to.
func Findings(w io.Writer, r *check.Report) error {
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		fmt.Fprintln(out, escape.Line(findingLine(r, f)))
	}
	return out.Flush()
}

func findingLine(r *check.Report, f check.Finding) string {
	return fmt.Sprintf("%s: %s: %s [%s]", f.Pos, f.Severity, findingText(r, f), f.Code)
}

func sentenceOf(f check.Finding) string {
	text := f.Message
	if len(f.Path) > 0 {
		text = f.Path.String() + ": " + text
	}
	if f.Object.Kind != "" {
		text = f.Object.String() + ": " + text
	}
	return text
}

// findingText says all but the place and the rule.
func findingText(r *check.Report, f check.Finding) string {
	text := sentenceOf(f)
	if f.Approximate {
		text += " (the line that set this is not known)"
	}
	switch {
	case f.Apps != nil:
		text += " (in " + diag.Some(f.Apps, 2) + ")"
	case r.Builds() < 2:
	case len(f.Overlays) > 1:
		text += fmt.Sprintf(" (in %d overlays)", len(f.Overlays))
	case len(f.Overlays) == 1 && !strings.HasPrefix(f.Pos.File, strings.TrimSuffix(f.Overlays[0], "/")+"/"):
		text += " (in " + f.Overlays[0] + ")"
	}
	return text
}

func findingCounts(r *check.Report) string {
	errors, warnings := r.Counts()
	age := ""
	if r.OnlyNew {
		age = "new "
	}
	text := diag.Count(errors, age+"error") + ", " + diag.Count(warnings, age+"warning")
	if len(r.Old) > 0 {
		text += fmt.Sprintf(", %d from before the change", len(r.Old))
	}
	if r.Silenced > 0 {
		text += fmt.Sprintf(", %d silenced", r.Silenced)
	}
	return text
}

// FindingsSummary writes the totals, and what was not checked.
func FindingsSummary(w io.Writer, r *check.Report) error {
	text := "Checked " + diag.Count(r.Checked, "object")
	switch {
	case r.Apps > 0 && r.Overlays > 0:
		text += " in " + diag.Count(r.Apps, "app") + " and " + diag.Count(r.Overlays, "overlay")
	case r.Apps > 0:
		text += " in " + diag.Count(r.Apps, "app")
	case r.Overlays > 1:
		text += " in " + diag.Count(r.Overlays, "overlay")
	}
	text += ": " + findingCounts(r) + "."
	if len(r.Skipped) > 0 {
		text += " " + Incomplete(r.Skipped, "checked")
	}
	text += "\n"
	var kinds []string
	for kind := range r.Unchecked {
		kinds = append(kinds, escape.Line(kind.String()))
	}
	slices.Sort(kinds)
	if total := r.UncheckedObjects(); total > 0 {
		text += fmt.Sprintf("Skipped (no CRD found; see --crds): %s of %s.\n", diag.Count(total, "object"), some(kinds))
		text += "A schema can also come from --crds cluster, --schema-location or --schema-comments.\n"
	}
	text += untracedLines(r.Untraced)
	if len(r.Failures) > 0 {
		text += fmt.Sprintf("Not checked, because of the errors above: %s.\n", diag.Count(len(r.Failures), "input"))
	}
	out := bufio.NewWriter(w)
	for _, line := range slices.Concat(linesOf(r.Notes), NotRendered(r.NotRendered), skippedLines(r.Skipped, "checked")) {
		fmt.Fprintln(out, escape.Message(line))
	}
	fmt.Fprint(out, text)
	return out.Flush()
}

// untracedLines names the builds that have no history, by their reason, and the rules that were skipped in them.
func untracedLines(builds []check.Untraced) (text string) {
	overlays := map[string][]string{}
	for _, build := range builds {
		overlays[build.Reason] = append(overlays[build.Reason], build.Overlay)
	}
	for _, reason := range slices.Sorted(maps.Keys(overlays)) {
		text += escape.Line(fmt.Sprintf("Built by krusty, because of %s: %s.", reason, some(overlays[reason]))) + "\n"
	}
	if len(builds) > 0 {
		text += fmt.Sprintf("Rules skipped there (no history): %s.\n", strings.Join(builds[0].Rules, ", "))
	}
	return text
}
