package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/plan"
)

// leastMarkdown has room for the totals and for saying what was cut.
const leastMarkdown = 1024

// Markdown writes a diff as a pull-request comment of at most maxBytes. That is read from the top, so the worst comes
// first.
func Markdown(w io.Writer, d Diff, maxBytes int) error {
	if maxBytes < leastMarkdown {
		return fmt.Errorf("--max-bytes must be at least %d", leastMarkdown)
	}
	ordinary, dangerous := plan.Of(d.Result)
	l := newLayout(d.Result, ordinary, dangerous)
	problems, warnings := slices.Concat(linesOf(d.Errors), d.findingLines()), warningLines(d.Result)
	rest := ""
	if dangerous != nil {
		rest = "Other changes"
	} else if len(problems)+len(d.Skipped)+len(warnings) > 0 {
		rest = "Changes"
	}
	cluster, notes := contextLines(d.Result), slices.Concat(planNotes(d.Result, l.Locator), linesOf(d.Notes))
	if d.Cluster == nil { // a pull request shows its base
		cluster, notes = nil, slices.Concat(cluster, notes)
	}
	page := comment{head: markdownHead(d), parts: []part{
		{textBlock(cluster), 20, "lines on the cluster"},
		{planBlock(l.rows(dangerous)).titled(attention), 50, "lines that need attention"},
		{textBlock(problems).titled("Problems"), 40, "lines of errors"},
		{plainBlock(messages(plain, groupedSkipped(d.Skipped))).titled("Not compared"), 25, "paths not compared"},
		{textBlock(warnings).titled("Warnings"), 20, "lines of warnings"},
		{planBlock(l.rows(ordinary)).titled(rest), 60, "lines of the plan"},
		{textBlock(imageLines(d.Result)), 20, "images"},
		{textBlock(notes), 30, "lines of notes"},
	}, diffs: diffBlocks(d.Result, l.Locator)}
	_, err := io.WriteString(w, page.fit(maxBytes))
	return err
}

func markdownHead(d Diff) string {
	verdict := "no changes"
	switch {
	case len(d.Errors) > 0 && d.Check != nil: // under --check, a report that is only incomplete passes
		verdict = "errors"
	case len(d.Errors) > 0:
		verdict = "incomplete"
	case d.ObjectFails() && d.Cluster != nil, d.Counts()[diff.NeedsReplace] > 0:
		verdict = "the apply would fail"
	case d.ObjectFails() || d.checkFails(false):
		verdict = "errors"
	case len(d.Skipped) > 0:
		verdict = "incomplete"
	case d.Fails():
		verdict = "warnings"
	case d.Differs():
		verdict = "changes"
	}
	return fmt.Sprintf("### kmt diff: %s\n\n%s\n\n", verdict, d.totals())
}

// warningLines leaves out deprecations, which say nothing about the change, and counts the other warnings that do not.
func warningLines(d *diff.Result) []string {
	lines, unrelated := objectNotes(d), 0
	for _, w := range d.Warnings {
		switch {
		case w.Severity == diag.Deprecation:
		case d.Review != nil && d.Review.Unrelated[w.Error()] && !d.Strict:
			unrelated++
		default:
			lines = append(lines, w.Line())
		}
	}
	if unrelated > 0 {
		lines = append(lines,
			"Not shown: "+diag.Count(unrelated, "older warning")+" about files that the change does not touch.")
	}
	return lines
}

// planBlock is in the language diff, for which GitHub colours the rows that start with +, - and !.
func planBlock(lines []line) block { return fenced("diff", textsOf(lines)) }

func plainBlock(lines []line) block { return fenced("text", textsOf(lines)) }

func textsOf(lines []line) []string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.String()
	}
	return texts
}

// diffBlocks has one for each change that has a diff, the most severe first.
func diffBlocks(d *diff.Result, l plan.Locator) (blocks []block) {
	byAction := map[diff.Action][]block{}
	for _, section := range d.Sections {
		name := section.Namer()
		for i := range section.Changes {
			if c := &section.Changes[i]; c.Hunks != nil {
				byAction[c.Action] = append(byAction[c.Action], diffBlock(c, name(c.ID), section.Overlays, d.Targets(), l))
			}
		}
	}
	for _, action := range diff.Actions() {
		blocks = append(blocks, byAction[action]...)
	}
	return blocks
}

func diffBlock(c *diff.Change, name string, targets []string, noun string, l plan.Locator) block {
	summary := words(c.Action) + " " + htmlCode(name)
	var lines []string
	if len(targets) == 1 {
		summary += " in " + htmlCode(l.Describe(targets))
	} else if len(targets) > 1 {
		summary += fmt.Sprintf(" in %d %s", len(targets), noun)
		lines = wrap("# In ", "#    ", strings.Join(targets, ", "))
	}
	for _, mark := range marks(c) {
		lines = append(lines, "# "+mark)
	}
	for _, hunk := range c.Hunks {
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
