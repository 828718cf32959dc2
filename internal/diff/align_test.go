package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// patch applies hunks as patch(1) would, and returns how many lines they add or remove.
func patch(t *testing.T, old []string, hunks []Hunk) (result []string, edits int) {
	t.Helper()
	at := 0
	for _, h := range hunks {
		result, at = append(result, old[at:h.OldStart]...), h.OldStart
		if len(result) != h.NewStart {
			t.Fatalf("%s starts at new line %d", h.Header(), len(result))
		}
		for _, line := range h.Lines {
			if line.Op != '+' {
				if old[at] != line.Text {
					t.Fatalf("%s has %q for %q", h.Header(), line.Text, old[at])
				}
				at++
			}
			if line.Op != '-' {
				result = append(result, line.Text)
			}
			if line.Op != ' ' {
				edits++
			}
		}
		if at != h.OldStart+h.OldLines || len(result) != h.NewStart+h.NewLines {
			t.Fatalf("%s miscounts its lines", h.Header())
		}
	}
	return append(result, old[at:]...), edits
}

func editsBetween(t *testing.T, a, b []string) int {
	t.Helper()
	got, edits := patch(t, a, hunks(page{lines: a}, page{lines: b}))
	if !slices.Equal(got, b) {
		t.Fatalf("the hunks turn %q into %q, not %q", a, got, b)
	}
	return edits
}

func numbered(count int, line func(i int) int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprint(line(i))
	}
	return lines
}

func TestHunksTurnTheOldTextIntoTheNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		longest, distinct := 30, 2+random.IntN(40)
		if round%200 == 0 {
			longest, distinct = 6000, []int{7, 5000}[round/200%2]
		}
		text := func() []string { return numbered(random.IntN(longest), func(int) int { return random.IntN(distinct) }) }
		editsBetween(t, text(), text())
	}
}

func TestFewChangedLinesShowAsFew(t *testing.T) {
	for name, test := range map[string]struct {
		lines, period int
		changed       []int
	}{
		"short and repetitive": {60, 7, []int{5, 20, 50}},
		"long and repetitive":  {3000, 7, []int{500, 2500}},
		"three places":         {3000, 7, []int{100, 900, 2900}},
		"a large dashboard":    {50000, 40, []int{0, 25000, 49999}},
	} {
		a := numbered(test.lines, func(i int) int { return i % test.period })
		b := slices.Clone(a)
		for _, i := range test.changed {
			b[i] = "changed"
		}
		if got := editsBetween(t, a, b); got != 2*len(test.changed) {
			t.Errorf("%s: %d lines added or removed, want %d", name, got, 2*len(test.changed))
		}
	}
}

func TestALongInsertionLeavesTheRestAligned(t *testing.T) {
	a := numbered(20000, func(i int) int { return max(i%2*i, i%6) })
	b := slices.Insert(slices.Clone(a), 5000, numbered(3*longestEdit, func(i int) int { return i % 6 })...)
	b[1], b[len(b)-1] = "first", "last"
	if got, want := editsBetween(t, a, b), 3*longestEdit+4; got != want {
		t.Errorf("%d lines added or removed, want %d", got, want)
	}
}
