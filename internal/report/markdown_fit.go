package report

import (
	"fmt"
	"math"
	"sort"
	"strings"
)

// A block is Markdown that stays well formed when it loses its last lines. With no lines it is nothing.
type block struct {
	open, close string
	lines       []string
	// more, given a count, is the line that stands for those that were cut.
	more string
}

// within returns as much of the block as fits in size bytes, and how many lines that leaves out.
func (b block) within(size int) (text string, cut int) {
	kept, room := 0, size-len(b.open)-len(b.close)
	for ; kept < len(b.lines) && len(b.lines[kept]) <= room; kept++ {
		room -= len(b.lines[kept])
	}
	var more string
	for ; kept < len(b.lines) && kept > 0 && b.more != ""; kept-- {
		more = fmt.Sprintf(b.more, len(b.lines)-kept)
		if len(more) <= room {
			break
		}
		room += len(b.lines[kept-1])
	}
	if kept == 0 {
		return "", len(b.lines)
	}
	return b.open + strings.Join(b.lines[:kept], "") + more + b.close, len(b.lines) - kept
}

func (b block) size() int {
	if len(b.lines) == 0 {
		return 0
	}
	size := len(b.open) + len(b.close)
	for _, line := range b.lines {
		size += len(line)
	}
	return size
}

// titled takes "" for no title.
func (b block) titled(title string) block {
	if title != "" {
		b.open = "**" + title + "**\n\n" + b.open
	}
	return b
}

// A comment is a whole report.
type comment struct {
	head  string
	parts []part // in the order of appearance and importance
	diffs []block
}

// A part gets a percentage of the remaining room, and more only if the later ones do not need it.
type part struct {
	block
	percent int
	// unit is what its lines are called when they are cut.
	unit string
}

// fit returns the comment in at most size bytes, and ends it by saying what that cost.
func (c comment) fit(size int) string {
	const noticeRoom = 460
	size = min(size, math.MaxInt/100)
	diffSizes := make([]int, len(c.diffs))
	for i, b := range c.diffs {
		diffSizes[i] = b.size()
	}
	// later is what the parts that are not yet written would like.
	later := sumUpTo(diffSizes, math.MaxInt)
	for _, p := range c.parts {
		later += p.size()
	}
	var foldOpen, foldClose string
	if len(c.diffs) > 1 {
		foldOpen, foldClose = fmt.Sprintf("<details><summary>Full diffs (%d)</summary>\n\n", len(c.diffs)), "</details>\n\n"
	}
	room := size - len(c.head+foldOpen+foldClose)
	if later > room {
		room -= noticeRoom
	}
	var page strings.Builder
	var losses []string
	page.WriteString(c.head)
	put := func(b block, most int) (cut int) {
		text, cut := b.within(min(most, room))
		page.WriteString(text)
		room -= len(text)
		return cut
	}
	lose := func(n int, what string) {
		if n > 0 {
			losses = append(losses, what+": "+fmt.Sprint(n))
		}
	}
	for _, p := range c.parts {
		later -= p.size()
		lose(put(p.block, max(room*p.percent/100, room-later)), p.unit+" left out")
	}

	// Long diffs are cut to one length, so that a huge one does not push out many small ones.
	const shortest = 1500
	most := max(shortest, sort.Search(room+1, func(most int) bool { return sumUpTo(diffSizes, most) > room })-1)
	shortened, omitted := 0, 0
	page.WriteString(foldOpen)
	for _, b := range c.diffs {
		switch cut := put(b, most); {
		case cut == len(b.lines):
			omitted++
		case cut > 0:
			shortened++
		}
	}
	page.WriteString(foldClose)
	lose(shortened, "diffs cut short")
	lose(omitted, "diffs left out")
	if losses != nil {
		fmt.Fprintf(&page, "**Cut to fit %d bytes** (%s). Run `kmt diff` without `-o markdown` to see it all.\n", size,
			strings.Join(losses, "; "))
	}
	return strings.TrimRight(page.String(), "\n") + "\n"
}

func sumUpTo(sizes []int, most int) (sum int) {
	for _, size := range sizes {
		sum += min(size, most)
	}
	return sum
}
