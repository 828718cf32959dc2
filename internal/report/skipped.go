package report

import (
	"fmt"

	"kmt/internal/diag"
)

// Incomplete returns the sentence that ends a verdict where some paths were not compared, checked or covered.
func Incomplete(skipped []diag.Skipped, verb string) string {
	if len(skipped) == 1 {
		return "Incomplete: 1 path was not " + verb + "."
	}
	return fmt.Sprintf("Incomplete: %d paths were not %s.", len(skipped), verb)
}

func skippedLines(skipped []diag.Skipped, verb string) []string {
	var lines []string
	for _, one := range skipped {
		lines = append(lines, one.Line("not "+verb))
	}
	return lines
}
