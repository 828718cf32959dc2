package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
)

// leastMarkdown has room for the totals and for saying what was cut.
const leastMarkdown = 1024

// Markdown writes a diff as a pull-request comment of at most maxBytes.
func Markdown(w io.Writer, d *diff.Result, maxBytes int) error {
	if maxBytes < leastMarkdown {
		return fmt.Errorf("--max-bytes must be at least %d", leastMarkdown)
	}
	rows := markdownRows(d)
	page := comment{head: markdownHead(d), errors: textBlock(errorLines(d)), table: table(rows, d.Targets()),
		notes: textBlock(noteLines(d))}
	page.skipped = fenced("text", skippedLines(d.Skipped, "compared"))
	for _, row := range rows {
		if row.Hunks != nil {
			page.diffs = append(page.diffs, row.details(d.Targets()))
		}
	}
	_, err := io.WriteString(w, page.fit(maxBytes))
	return err
}

func markdownHead(d *diff.Result) string {
	verdict := "no changes"
	switch {
	case len(d.Errors) > 0:
		verdict = "incomplete"
	case d.ObjectFails() && d.Cluster != nil:
		verdict = "the apply would fail"
	case d.ObjectFails():
		verdict = "errors"
	case len(d.Skipped) > 0:
		verdict = "incomplete"
	case d.FailsStrict():
		verdict = "warnings"
	case d.Differs():
		verdict = "changes"
	}
	return fmt.Sprintf("### kmt diff: %s\n\n%s\n\n", verdict, totals(d))
}

func errorLines(d *diff.Result) []string {
	lines := linesOf(d.Errors)
	for _, section := range d.Sections {
		_, errors := objectDiagnostics(section)
		lines = append(lines, linesOf(errors)...)
	}
	return lines
}

// noteLines returns the rest of what the summary says and the table does not.
func noteLines(d *diff.Result) []string {
	lines := slices.Concat([]string{comparedWith(d), methods(d)}, overlayLines(d.Review), remarks(d))
	for _, section := range d.Sections {
		if d.Cluster != nil { // the table has no row for these
			isInTable := func(c diff.Change) bool { return c.Action != diff.Unchanged }
			lines = append(lines, circumstances(slices.DeleteFunc(slices.Clone(section.Changes), isInTable), namer(section))...)
		}
		lines = append(lines, noteLinesOf(section)...)
	}
	for _, id := range d.Orphans {
		lines = append(lines, "Orphan, an old generation that nothing uses: "+id.Qualified())
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// remarks returns the notes and warnings, for a report that is read apart from stderr.
// A deprecation says nothing about the change, so it is left out.
func remarks(d *diff.Result) []string {
	isDeprecation := func(d diag.Diagnostic) bool { return d.Severity == diag.Deprecation }
	return linesOf(d.Notes, slices.DeleteFunc(slices.Clone(d.Warnings), isDeprecation))
}

// A row is a change that is not Unchanged, with its place in the report.
type row struct {
	*diff.Change
	name     string
	overlays []string
}

// markdownRows puts the most severe first.
func markdownRows(d *diff.Result) []row {
	var rows []row
	for _, section := range d.Sections {
		name := namer(section)
		for i := range section.Changes {
			if c := &section.Changes[i]; c.Action != diff.Unchanged {
				rows = append(rows, row{c, name(c.ID), section.Overlays})
			}
		}
	}
	actions := diff.Actions()
	slices.SortStableFunc(rows, func(a, b row) int {
		return slices.Index(actions, a.Action) - slices.Index(actions, b.Action)
	})
	return rows
}

func table(rows []row, targets string) block {
	b := block{open: "| Change | Object | Details |\n|---|---|---|\n", close: "\n"}
	if targets != "" {
		b.open = "| Change | Object | Details | " + capitalised(targets) + " |\n|---|---|---|---|\n"
	}
	for _, r := range rows {
		cells := []string{words(r.Action), code(r.name), r.summary()}
		if r.Action.Fails() || r.Action == diff.Pruned || r.Action == diff.Removed || r.Recreated != "" {
			cells[0] = "**" + cells[0] + "**"
		}
		if targets != "" {
			cells = append(cells, fewCodes(r.overlays))
		}
		b.lines = append(b.lines, "| "+strings.Join(cells, " | ")+" |\n")
	}
	return b
}

func (r row) summary() string {
	var parts []string
	fields := fieldNames(r.Change)
	if r.Renamed() {
		parts = append(parts, "replaces "+code(r.OldID.Name))
		fields = slices.DeleteFunc(fields, func(field string) bool { return field == "metadata.name" })
	}
	if r.Guess {
		parts = append(parts, "the pairing is a guess")
	}
	if r.Restart != nil {
		parts = append(parts, "**restarts**")
	}
	if r.Unvalidated != "" {
		parts = append(parts, "not validated by the server")
	}
	for _, phrase := range r.Circumstances() {
		parts = append(parts, code(phrase))
	}
	if len(fields) > 0 {
		parts = append(parts, fewCodes(fields))
	}
	return strings.Join(parts, "; ")
}

func (r row) details(targets string) block {
	summary := words(r.Action) + " " + htmlCode(r.name)
	var lines []string
	if len(r.overlays) == 1 {
		summary += " in " + htmlCode(r.overlays[0])
	} else if len(r.overlays) > 1 {
		summary += fmt.Sprintf(" in %d %s", len(r.overlays), targets)
		lines = wrap("# In ", "#    ", strings.Join(r.overlays, ", "))
	}
	for _, mark := range marks(r.Change) {
		lines = append(lines, "# "+mark)
	}
	if r.Restart != nil {
		lines = append(lines, "# restarts: "+some(r.Restart))
	}
	for _, hunk := range r.Hunks {
		lines = append(lines, hunk.Header())
		for _, line := range hunk.Lines {
			lines = append(lines, string(line.Op)+line.Text)
		}
	}
	b := fenced("diff", lines)
	b.open, b.close = "<details><summary>"+summary+"</summary>\n\n"+b.open, b.close+"</details>\n\n"
	return b
}

func textBlock(messages []string) block {
	var lines []string
	for _, message := range messages {
		lead := ""
		for line := range strings.Lines(message) {
			lines, lead = append(lines, wrap(lead, "  ", strings.TrimSuffix(line, "\n"))...), "  "
		}
	}
	return fenced("text", lines)
}
