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

func changedLines(before, after []string) (lines []diff.Line) {
	for _, gap := range diff.Gaps(before, after) {
		for _, text := range before[gap.OldStart:gap.OldEnd] {
			lines = append(lines, diff.Line{Op: '-', Text: text})
		}
		for _, text := range after[gap.NewStart:gap.NewEnd] {
			lines = append(lines, diff.Line{Op: '+', Text: text})
		}
	}
	return lines
}

func countLines(lines []diff.Line, d delta) string {
	added := 0
	for _, line := range lines {
		if line.Op == '+' {
			added++
		}
	}
	switch {
	case !d.old.exists:
		return "added, " + diag.Count(len(lines), "line")
	case !d.new.exists:
		return "removed, " + diag.Count(len(lines), "line")
	}
	return fmt.Sprintf("lines: +%d -%d", added, len(lines)-added)
}

// tidyLines returns as many lines as a row can show without the indent that they share, and with what would be
// invisible in quotes. The rest are only counted.
func tidyLines(lines []diff.Line) []diff.Line {
	shown, indent := lines[:min(len(lines), mostLines)], math.MaxInt
	for _, line := range shown {
		if strings.TrimSpace(line.Text) != "" {
			indent = min(indent, len(line.Text)-len(strings.TrimLeft(line.Text, " ")))
		}
	}
	raw := slices.Clone(shown)
	for i, line := range raw {
		text, isEnded := strings.CutSuffix(line.Text, "\n")
		text = text[min(indent, len(text)-len(strings.TrimLeft(text, " "))):]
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
