package diff

import (
	"fmt"
	"sort"

	"kmt/internal/manifest"
)

// contextLines is how many unchanged lines are shown around a change, as in diff -u.
const contextLines = 3

// A Hunk is one part of a unified diff.
type Hunk struct {
	OldStart, OldLines int // a start counts from 0
	NewStart, NewLines int
	// Within is the key of the embedded file in which the hunk starts, if that key's own line is out of sight.
	Within string
	Lines  []Line
}

// A Line is a line of a hunk. Its Op is ' ', '-' or '+'.
type Line struct {
	Op   byte
	Text string
}

// Header returns the line that opens the hunk.
func (h Hunk) Header() string {
	header := fmt.Sprintf("@@ -%s +%s @@", span(h.OldStart, h.OldLines), span(h.NewStart, h.NewLines))
	if h.Within != "" {
		header += " " + h.Within
	}
	return header
}

func span(start, lines int) string {
	switch lines {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, lines)
}

func hunks(before, after page) []Hunk {
	a, b := before.lines, after.lines
	var all []Hunk
	var open *Hunk
	add := func(op byte, lines []string) {
		for _, text := range lines {
			open.Lines = append(open.Lines, Line{Op: op, Text: text})
		}
		if op != '+' {
			open.OldLines += len(lines)
		}
		if op != '-' {
			open.NewLines += len(lines)
		}
	}
	var done run // the last run of equal lines, of which no hunk has any yet
	for _, next := range append(align(a, b), run{a: len(a), b: len(b)}) {
		endA, endB := done.a+done.size, done.b+done.size
		if next.a == endA && next.b == endB {
			done.size += next.size
			continue
		}
		if open != nil && done.size <= 2*contextLines {
			add(' ', a[done.a:endA])
		} else {
			if open != nil {
				add(' ', a[done.a:done.a+contextLines])
			}
			lead := min(done.size, contextLines)
			all = append(all, Hunk{OldStart: endA - lead, NewStart: endB - lead, Within: after.within(endB-lead, endB)})
			open = &all[len(all)-1]
			add(' ', a[endA-lead:endA])
		}
		add('-', a[endA:next.a])
		add('+', b[endB:next.b])
		done = next
	}
	if open != nil {
		add(' ', a[done.a:done.a+min(done.size, contextLines)])
	}
	return all
}

// HunkFields returns for each hunk the deepest field that holds its first run of changed lines.
func (c *Change) HunkFields() []manifest.Path {
	fields := make([]manifest.Path, len(c.Hunks))
	if c.Old == nil || c.New == nil {
		return fields
	}
	oldPaths, newPaths := pathsOf(c.Old), pathsOf(c.New)
	for i, hunk := range c.Hunks {
		a, b := hunk.OldStart, hunk.NewStart
		for _, line := range hunk.Lines {
			if line.Op == ' ' && fields[i] != nil {
				break
			}
			switch line.Op {
			case '-':
				fields[i], a = commonStart(fields[i], oldPaths[a]), a+1
			case '+':
				fields[i], b = commonStart(fields[i], newPaths[b]), b+1
			default:
				a, b = a+1, b+1
			}
		}
	}
	return fields
}

// commonStart takes nil for a when there is no path yet.
func commonStart(a, b manifest.Path) manifest.Path {
	if a == nil {
		return b
	}
	n := 0
	for n < min(len(a), len(b)) && a[n].Selects(b[n]) {
		n++
	}
	return a[:n]
}

// within returns the key of the block that holds the lines from first to last.
func (p page) within(first, last int) string {
	i := sort.Search(len(p.blocks), func(i int) bool { return last < p.blocks[i].end })
	if i < len(p.blocks) && p.blocks[i].first <= first {
		return p.blocks[i].key
	}
	return ""
}
