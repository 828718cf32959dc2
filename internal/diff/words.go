package diff

import (
	"iter"
	"strings"

	"kmt/internal/memo"
)

// A Span is a part of a text that another text has too, or that it lacks.
type Span struct {
	Text    string
	Differs bool
}

// word takes a very long one in pieces, so that a change in a key or a digest can be pointed at.
var word = memo.Regexp(`(?s)[\pL\pN_]{1,32}| +|.`)

// Words compares two texts word by word. The spans of each add up to that text.
func Words(before, after string) (old, now []Span) {
	a, b := word().FindAllString(before, -1), word().FindAllString(after, -1)
	add := func(spans []Span, words []string, differs bool) []Span {
		if len(words) == 0 {
			return spans
		}
		return append(spans, Span{strings.Join(words, ""), differs})
	}
	var done run
	for _, next := range append(align(a, b), run{a: len(a), b: len(b)}) {
		// A lone space or full stop between two changes reads better as a part of them.
		isInside := next.a+next.b > 0 && (next.a+next.size < len(a) || next.b+next.size < len(b))
		if next.size == 1 && len(a[next.a]) == 1 && isInside {
			continue
		}
		old = add(add(old, a[done.a+done.size:next.a], true), a[next.a:next.a+next.size], false)
		now = add(add(now, b[done.b+done.size:next.b], true), b[next.b:next.b+next.size], false)
		done = next
	}
	return old, now
}

// Replaced yields the place of each removed line that has a counterpart among the added lines after it, and the place
// of that. It pairs only runs of equal length.
func Replaced(lines []Line) iter.Seq2[int, int] {
	return func(yield func(old, now int) bool) {
		for start := 0; start < len(lines); {
			added, end := endOfRun(lines, start, '-'), start+1
			if added > start {
				end = endOfRun(lines, added, '+')
			}
			for i := 0; added > start && end-added == added-start && i < added-start; i++ {
				if !yield(start+i, added+i) {
					return
				}
			}
			start = end
		}
	}
}

func endOfRun(lines []Line, start int, op byte) int {
	for start < len(lines) && lines[start].Op == op {
		start++
	}
	return start
}

// A Gap is a place where two lists differ: before[OldStart:OldEnd] becomes after[NewStart:NewEnd].
type Gap struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Gaps returns all that two lists do not have in common, in order.
func Gaps(before, after []string) (gaps []Gap) {
	var done run
	for _, next := range append(align(before, after), run{a: len(before), b: len(after)}) {
		if gap := (Gap{done.a + done.size, next.a, done.b + done.size, next.b}); gap.OldStart < gap.OldEnd ||
			gap.NewStart < gap.NewEnd {
			gaps = append(gaps, gap)
		}
		done = next
	}
	return gaps
}
