package plan

import (
	"slices"
	"sort"
)

const (
	// room is how many lines the rows may take before they are shortened.
	room = 160
	// Each row keeps at least leastLines below its title, and never has more than mostLines.
	leastLines, mostLines = 3, 60
	// fewestOfMany is the shortest excerpt that says anything about a long change.
	fewestOfMany = 10
)

// fit cuts the longest rows to one length, so that a huge edit does not bury the small ones.
func fit(rows []Row) {
	overflows := func(extra int) bool {
		total := 0
		for _, row := range rows {
			total += row.within(leastLines + extra).height()
		}
		return total > room
	}
	most := leastLines + max(0, sort.Search(mostLines-leastLines+1, overflows)-1)
	for i, row := range rows {
		rows[i] = row.within(most)
	}
}

func (r Row) height() int {
	lines := 1 + min(1, len(r.Objects)-1) + len(r.Edits) + min(1, r.Omitted)
	for _, edit := range r.Edits {
		lines += len(edit.Lines) + min(1, len(edit.Lines), edit.Omitted)
		if edit.IsWide() {
			lines += 2
		}
	}
	return lines
}

// within returns the row with about so many lines below its title, or twice as many if it has consequences. A line for
// each edit comes before the lines of any one.
func (r Row) within(lines int) Row {
	if r.Level > Routine {
		lines = min(2*lines, mostLines)
	}
	all := r.Edits
	r.Edits = heaviest(all, lines)
	r.Omitted = len(all) - len(r.Edits)
	spare := lines - len(r.Edits) - min(1, r.Omitted)
	for i, edit := range r.Edits {
		shown := len(edit.Lines)
		if shown > spare {
			shown = spare - 1
		}
		if shown < min(fewestOfMany, len(edit.Lines)) {
			shown = 0
		}
		r.Edits[i].Lines, r.Edits[i].Omitted, spare = edit.Lines[:shown], len(edit.Lines)-shown, spare-shown
	}
	return r
}

// heaviest returns a copy of the edits that fit in some lines, beside the count of the rest. Vital ones may take more.
func heaviest(all []Edit, lines int) (kept []Edit) {
	counts := map[weight]int{}
	for _, edit := range all {
		counts[edit.weight]++
	}
	spare := max(lines-1, min(counts[vital], mostLines))
	if len(all) <= spare+1 { // a count of one would take as much room
		return slices.Clone(all)
	}
	for _, w := range []weight{vital, usual, light} {
		counts[w] = min(counts[w], spare)
		spare -= counts[w]
	}
	for _, edit := range all {
		if counts[edit.weight] > 0 {
			counts[edit.weight]--
			kept = append(kept, edit)
		}
	}
	return kept
}
