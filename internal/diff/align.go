package diff

import (
	"math"
	"slices"
	"sort"

	"github.com/pmezard/go-difflib/difflib"
)

const (
	// difflib takes time that grows with the square of its input, so it gets no more lines than this.
	shortInput = 400
	// One search for the shortest edit gives up after this many lines added or removed.
	longestEdit = 1024
)

// A run is size equal lines, from a in the old text and from b in the new.
type run struct{ a, b, size int }

// align returns, in order, the runs that two texts have in common.
func align(a, b []string) []run {
	var x aligner
	x.align(a, b, 0, 0, math.MaxInt)
	return x.runs
}

type aligner struct{ runs []run }

func (x *aligner) add(a, b, size int) {
	if size > 0 {
		x.runs = append(x.runs, run{a, b, size})
	}
}

// align takes parts of the texts, and where those start. Parts with more lines than anchorLimit are not searched
// for unique lines: that reads them whole, and has just failed on parts that were less than twice as long.
func (x *aligner) align(a, b []string, atA, atB, anchorLimit int) {
	head := commonHead(a, b)
	x.add(atA, atB, head)
	a, b, atA, atB = a[head:], b[head:], atA+head, atB+head
	tail := 0
	for tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	a, b = a[:len(a)-tail], b[:len(b)-tail]
	defer x.add(atA+len(a), atB+len(b), tail)
	if len(a) == 0 || len(b) == 0 {
		return
	}

	// difflib pairs the longest blocks first, which reads best until lines repeat: then it may pair the wrong ones.
	if len(a)+len(b) <= shortInput && !isRepetitive(a) && !isRepetitive(b) {
		for _, m := range difflib.NewMatcherWithJunk(a, b, false, nil).GetMatchingBlocks() {
			x.add(atA+m.A, atB+m.B, m.Size)
		}
		return
	}
	runs, endA, endB := shortestEdit(a, b)
	if (endA < len(a) || endB < len(b)) && len(a)+len(b) <= anchorLimit {
		anchors, inCommon := uniqueLines(a, b)
		if !inCommon {
			return
		}
		anchorLimit = (len(a) + len(b)) / 2
		if anchors != nil {
			anchorLimit = math.MaxInt
			runs, endA, endB = nil, 0, 0
			for _, anchor := range anchors {
				x.align(a[endA:anchor.a], b[endB:anchor.b], atA+endA, atB+endB, anchorLimit)
				x.add(atA+anchor.a, atB+anchor.b, 1)
				endA, endB = anchor.a+1, anchor.b+1
			}
		}
	}
	for _, r := range runs {
		x.add(atA+r.a, atB+r.b, r.size)
	}
	x.align(a[endA:], b[endB:], atA+endA, atB+endB, anchorLimit)
}

func commonHead(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func isRepetitive(lines []string) bool {
	return 4*len(slices.Compact(slices.Sorted(slices.Values(lines)))) < 3*len(lines)
}

// shortestEdit is Myers's algorithm.
// If longestEdit steps do not reach the end of both texts, it returns the way that got furthest.
func shortestEdit(a, b []string) (runs []run, endA, endB int) {
	// reach[d][i] is how far into a one gets with d edits, of which i are removals, or -1.
	var reach [][]int32
	start := func(d, i int) (from int, removed bool) {
		if d == 0 {
			return 0, false
		}
		from = -1
		if i < d && int(reach[d-1][i])+d-2*i <= len(b) {
			from = int(reach[d-1][i])
		}
		if i > 0 && reach[d-1][i-1] >= 0 && int(reach[d-1][i-1]) < len(a) && int(reach[d-1][i-1]) >= from {
			return int(reach[d-1][i-1]) + 1, true
		}
		return from, false
	}
	best := 0
	for d := 0; d <= longestEdit && endA+endB < len(a)+len(b); d++ {
		reach = append(reach, make([]int32, d+1))
		endA, endB = 0, 0
		for i := range d + 1 {
			at, _ := start(d, i)
			if at >= 0 {
				at += commonHead(a[at:], b[at+d-2*i:])
				if 2*at+d-2*i > endA+endB {
					best, endA, endB = i, at, at+d-2*i
				}
			}
			reach[d][i] = int32(at)
		}
	}
	for d := len(reach) - 1; d >= 0; d-- {
		from, removed := start(d, best)
		runs = append(runs, run{from, from + d - 2*best, int(reach[d][best]) - from})
		if removed {
			best--
		}
	}
	slices.Reverse(runs)
	return runs, endA, endB
}

// uniqueLines returns the longest chain, in the order of both texts, of lines that occur once in each.
// It also reports whether they have any line in common.
func uniqueLines(a, b []string) (chain []run, inCommon bool) {
	places := func(lines []string) map[string]int {
		place := map[string]int{}
		for i, line := range lines {
			if _, again := place[line]; again {
				i = -1
			}
			place[line] = i
		}
		return place
	}
	type link struct {
		run
		previous *link
	}
	inA, inB := places(a), places(b)
	ends := []*link{nil} // ends[n] ends the chain of n lines that ends soonest in b
	for i, line := range a {
		j, ok := inB[line]
		inCommon = inCommon || ok
		if ok && j >= 0 && inA[line] >= 0 {
			n := sort.Search(len(ends)-1, func(n int) bool { return ends[n+1].b > j })
			if n+1 == len(ends) {
				ends = append(ends, nil)
			}
			ends[n+1] = &link{run{i, j, 1}, ends[n]}
		}
	}
	for l := ends[len(ends)-1]; l != nil; l = l.previous {
		chain = append(chain, l.run)
	}
	slices.Reverse(chain)
	return chain, inCommon
}
