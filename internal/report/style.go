package report

import (
	"strings"

	"kmt/internal/diff"
	"kmt/internal/escape"
)

// A style is the parameters of a terminal's escape sequence for colour.
type style string

const (
	plain   style = ""
	bold    style = "1"
	dim     style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
	boldRed style = "1;31"
	reverse style = ";7" // is added to a colour
)

// A line is text in several styles. It is not escaped.
type line []segment

type segment struct {
	style style
	text  string
}

func lineOf(s style, text string) line { return line{{s, text}} }

func (l line) String() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

// render escapes the line, and ends it.
func (l line) render(colour bool) string {
	raw := l.String()
	safe := escape.Line(raw)
	if !colour || raw == "" {
		return safe + "\n"
	} else if safe != raw { // what needs the escape may span two segments
		l = lineOf(l[0].style, safe)
	}
	var b strings.Builder
	for _, s := range l {
		if s.style == plain || s.text == "" {
			b.WriteString(s.text)
		} else {
			b.WriteString("\x1b[" + string(s.style) + "m" + s.text + "\x1b[0m")
		}
	}
	return b.String() + "\n"
}

// diffLines colours the lines of a diff, each after a lead that is made from its sign. With words set, it also marks
// what differs between a line and the one that replaces it.
func diffLines(lines []diff.Line, lead func(sign string) string, words bool) []line {
	styles := map[byte]style{' ': plain, '-': red, '+': green}
	styled := make([]line, len(lines))
	for i, l := range lines {
		styled[i] = lineOf(styles[l.Op], lead(string(l.Op))+l.Text)
	}
	if !words {
		return styled
	}
	for old, now := range diff.Replaced(lines) {
		before, after := diff.Words(lines[old].Text, lines[now].Text)
		if sharesWords(before) {
			styled[old] = append(lineOf(red, lead("-")), highlight(red, before)...)
			styled[now] = append(lineOf(green, lead("+")), highlight(green, after)...)
		}
	}
	return styled
}

// sharesWords is false for a line that is replaced whole, in which marks would only be noise.
func sharesWords(spans []diff.Span) bool {
	for _, span := range spans {
		if !span.Differs && strings.Trim(span.Text, " \t-:") != "" {
			return true
		}
	}
	return false
}

func highlight(colour style, spans []diff.Span) (l line) {
	for _, span := range spans {
		if span.Differs {
			l = append(l, segment{colour + reverse, span.Text})
		} else {
			l = append(l, segment{colour, span.Text})
		}
	}
	return l
}
