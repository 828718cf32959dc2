package report

import (
	"fmt"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/plan"
)

// Incomplete returns the sentence that ends a verdict where some paths were not compared, checked or covered.
func Incomplete(skipped []diag.Skipped, verb string) string {
	if len(skipped) == 1 {
		return "Incomplete: 1 path was not " + verb + "."
	}
	return fmt.Sprintf("Incomplete: %d paths were not %s.", len(skipped), verb)
}

// groupedSkipped gives one line to a reason that holds for many paths. It still names them all.
func groupedSkipped(skipped []diag.Skipped) (lines []string) {
	const many = 4
	paths := map[string][]string{}
	for _, one := range skipped {
		paths[one.Reason] = append(paths[one.Reason], one.Path)
	}
	for _, one := range skipped {
		if same := paths[one.Reason]; len(same) < many {
			lines = append(lines, one.Line("not compared"))
		} else if same[0] == one.Path {
			head := fmt.Sprintf("not compared: %d paths (%s):", len(same), one.Reason)
			lines = append(lines, strings.Join(append([]string{head}, wrap("", "", plan.Factor(same))...), "\n"))
		}
	}
	return lines
}

// linesByReason returns a line for each reason, with a few of the paths that have it.
func linesByReason(skipped []diag.Skipped, label string, few int) (lines []string) {
	paths := map[string][]string{}
	for _, one := range skipped {
		if paths[one.Reason] == nil {
			lines = append(lines, one.Reason)
		}
		paths[one.Reason] = append(paths[one.Reason], one.Path)
	}
	for i, reason := range lines {
		lines[i] = diag.Skipped{Path: diag.Some(paths[reason], few), Reason: reason}.Line(label)
	}
	return lines
}

func skippedLines(skipped []diag.Skipped, verb string) []string {
	var lines []string
	for _, one := range skipped {
		lines = append(lines, one.Line("not "+verb))
	}
	return lines
}
