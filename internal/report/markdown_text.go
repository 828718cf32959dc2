package report

import (
	"html"
	"strings"

	"kmt/internal/escape"
)

// Users' text is only ever shown as code. There it is no markup, and GitHub makes no mention or link of it.

// htmlCode is for where Markdown is not read, as in a summary.
func htmlCode(text string) string { return "<code>" + html.EscapeString(short(text)) + "</code>" }

// short keeps one very long name from filling a summary.
func short(text string) string {
	const longest = 320
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return escape.Line(text)
}

// fenced returns a code block whose fence is longer than any that its lines hold.
func fenced(language string, lines []string) block {
	b, longest := block{more: "… lines cut: %d\n"}, 2
	for _, line := range lines {
		run := 0
		for _, c := range []byte(line) {
			run++
			if c != '`' {
				run = 0
			}
			longest = max(longest, run)
		}
		b.lines = append(b.lines, escape.Line(line)+"\n")
	}
	fence := strings.Repeat("`", longest+1)
	b.open, b.close = fence+language+"\n", fence+"\n\n"
	return b
}

const proseWidth = 90

// wrap breaks prose at spaces, since a code block would scroll it out of sight.
func wrap(lead, indent, text string) []string {
	var lines []string
	for len(text) > proseWidth {
		at := strings.LastIndex(text[:proseWidth], " ")
		if at <= 0 {
			at = strings.Index(text[1:], " ") + 1
			if at == 0 {
				break
			}
		}
		lines, lead, text = append(lines, lead+text[:at]), indent, text[at+1:]
	}
	return append(lines, lead+text)
}
