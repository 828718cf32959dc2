package plan

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
)

func hasLines(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "\n") })
}

// textLines keeps each line's end, so that a lost final newline is a change.
func textLines(text string, exists bool) []string {
	if text == "" && exists {
		return []string{""}
	}
	return slices.Collect(strings.Lines(text))
}

func yamlLines(s side) (lines []string) {
	if s.exists {
		for _, line := range diff.Lines(s.value) {
			lines = append(lines, line+"\n")
		}
	}
	return lines
}

// changedLines puts above each change the line that opens its block, so that the same line in two blocks is two edits.
func changedLines(before, after []string) (lines []diff.Line) {
	last := -1
	for _, gap := range diff.Gaps(before, after) {
		changed := slices.Concat(before[gap.OldStart:min(gap.OldStart+1, gap.OldEnd)], after[gap.NewStart:gap.NewEnd])
		if at := opener(after[:gap.NewStart], changed[0]); at > last {
			lines, last = append(lines, diff.Line{Op: ' ', Text: after[at]}), at
		}
		for _, text := range before[gap.OldStart:gap.OldEnd] {
			lines = append(lines, diff.Line{Op: '-', Text: text})
		}
		for _, text := range after[gap.NewStart:gap.NewEnd] {
			lines = append(lines, diff.Line{Op: '+', Text: text})
		}
	}
	return lines
}

// opener returns the place of the nearest earlier line that is indented less, or that is a [section]. It gives -1 for
// none.
func opener(earlier []string, line string) int {
	const farthest = 200
	depth := indentOf(line)
	for i := len(earlier) - 1; i >= max(0, len(earlier)-farthest); i-- {
		isSection := strings.HasPrefix(earlier[i], "[") && depth == 0
		if isSection || indentOf(earlier[i]) < depth && strings.Trim(earlier[i], " \t\r\n{[(") != "" {
			return i
		}
	}
	return -1
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func countLines(lines []diff.Line, d delta) string {
	counts := map[byte]int{}
	for _, line := range lines {
		counts[line.Op]++
	}
	switch {
	case !d.old.exists:
		return "added, " + diag.Count(len(lines), "line")
	case !d.new.exists:
		return "removed, " + diag.Count(len(lines), "line")
	}
	return fmt.Sprintf("lines: +%d -%d", counts['+'], counts['-'])
}

// tidyLines returns as many lines as a row can show without the indent that they share, and with what would be
// invisible in quotes. The rest are only counted.
func tidyLines(lines []diff.Line) []diff.Line {
	shown, indent := lines[:min(len(lines), mostLines)], math.MaxInt
	for _, line := range shown {
		if strings.TrimSpace(line.Text) != "" {
			indent = min(indent, indentOf(line.Text))
		}
	}
	raw := slices.Clone(shown)
	for i, line := range raw {
		text, isEnded := strings.CutSuffix(line.Text, "\n")
		text = text[min(indent, indentOf(text)):]
		if strings.HasSuffix(text, " ") || strings.HasSuffix(text, "\t") {
			text = strconv.Quote(text)
		}
		if !isEnded && slices.ContainsFunc(raw, func(other diff.Line) bool { return other.Text == line.Text+"\n" }) {
			text += " (no final newline)"
		}
		shown[i].Text = text
	}
	for old, now := range diff.Replaced(shown) {
		shown[old].Text, shown[now].Text = withoutShared(shown[old].Text, shown[now].Text, longValue)
	}
	for i := range shown {
		shown[i].Text = cut(shown[i].Text)
	}
	return lines
}
