package report

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/plan"
)

const attention = "Needs attention"

// Plan writes a diff for a terminal. There the end stays in sight, so the worst comes last.
func Plan(w io.Writer, d Diff, colour bool) error {
	ordinary, dangerous := plan.Of(d.Result)
	slices.SortStableFunc(dangerous, func(a, b plan.Row) int { return int(a.Level - b.Level) })
	l := newLayout(d.Result, ordinary, dangerous)
	parts := [][]line{
		messages(plain, slices.Concat(contextLines(d.Result), planNotes(d.Result, l.Locator), linesOf(d.Notes))),
		l.rows(ordinary),
		messages(plain, imageLines(d.Result)),
		slices.Concat(messages(yellow, slices.Concat(objectNotes(d.Result), groupedSkipped(d.Skipped))),
			messages(red, slices.Concat(linesOf(d.Errors), d.findingLines()))),
	}
	if dangerous != nil {
		parts = append(parts, append([]line{lineOf(boldRed, attention)}, l.rows(dangerous)...))
	}
	parts = append(parts, []line{lineOf(bold, d.totals())})
	out := bufio.NewWriter(w)
	for i, part := range slices.DeleteFunc(parts, func(part []line) bool { return len(part) == 0 }) {
		if i > 0 {
			part = append([]line{nil}, part...)
		}
		for _, line := range part {
			_, _ = out.WriteString(line.render(colour)) // Flush returns the first error
		}
	}
	return out.Flush()
}

// messages leaves long lines whole, for editors that jump to their file and line.
func messages(s style, texts []string) (lines []line) {
	for _, message := range texts {
		lead := ""
		for text := range strings.Lines(message) {
			lines, lead = append(lines, lineOf(s, lead+strings.TrimSuffix(text, "\n"))), "  "
		}
	}
	return lines
}

// planNotes returns what the summary says of targets and objects, and no row does.
func planNotes(d *diff.Result, l plan.Locator) []string {
	lines := overlayLines(d.Review, l.Describe)
	for _, section := range d.Sections {
		hasRow := func(c diff.Change) bool { return c.Action != diff.Unchanged }
		if d.Cluster != nil {
			lines = append(lines, phraseLines(slices.DeleteFunc(slices.Clone(section.Changes), hasRow), section.Namer())...)
		}
	}
	return slices.Concat(lines, unvalidatedLines(d.Sections), orphanLines(d))
}

func objectNotes(d *diff.Result) (lines []string) {
	for _, section := range d.Sections {
		lines = append(lines, noteLinesOf(section)...)
	}
	return lines
}

func imageLines(d *diff.Result) []string {
	const most = 30
	switch images := plan.Images(d); {
	case len(images) == 1:
		return []string{"Image: " + images[0]}
	case len(images) > most+1:
		return []string{"Images:\n" + strings.Join(images[:most], "\n") + "\n… " + diag.Count(len(images)-most, "more image")}
	case len(images) > 1:
		return []string{"Images:\n" + strings.Join(images, "\n")}
	}
	return nil
}
