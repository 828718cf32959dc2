package review

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diff"
)

// edits are the distinct edits of a review.
type edits map[[sha256.Size]byte]*sharedEdit

// A sharedEdit is an edit as the first of its overlays has it.
type sharedEdit struct {
	overlays []string // sorted
	change   diff.Change
	place    int // among that overlay's edits
}

func (e edits) add(overlay string, more []edit) {
	for place, edit := range more {
		if e[edit.key] == nil {
			e[edit.key] = &sharedEdit{}
		}
		shared := e[edit.key]
		at, _ := slices.BinarySearch(shared.overlays, overlay)
		shared.overlays = slices.Insert(shared.overlays, at, overlay)
		if at == 0 {
			shared.change, shared.place = edit.change, place
		}
	}
}

// sections has one for each set of overlays, the widest first.
func (e edits) sections() []diff.Section {
	var sections []diff.Section
	for _, shared := range slices.SortedFunc(maps.Values(e), func(a, b *sharedEdit) int {
		return cmp.Or(len(b.overlays)-len(a.overlays), slices.CompareFunc(a.overlays, b.overlays, strings.Compare),
			a.place-b.place)
	}) {
		if len(sections) == 0 || !slices.Equal(sections[len(sections)-1].Overlays, shared.overlays) {
			sections = append(sections, diff.Section{Overlays: shared.overlays})
		}
		last := &sections[len(sections)-1]
		last.Changes = append(last.Changes, shared.change)
	}
	return sections
}
