package review

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// edits are the distinct edits of a review.
type edits map[[sha256.Size]byte]*sharedEdit

// A sharedEdit is an edit as the first of its overlays has it.
type sharedEdit struct {
	overlays []string // sorted
	change   diff.Change
	place    int // among that overlay's edits
	ids      map[string]manifest.ID
	// consequences depend on more than the edit, so each has its own overlays.
	consequences map[string]*diff.Consequence
}

func (e edits) add(overlay string, more []edit) {
	for place, edit := range more {
		if e[edit.key] == nil {
			e[edit.key] = &sharedEdit{ids: map[string]manifest.ID{}, consequences: map[string]*diff.Consequence{}}
		}
		shared := e[edit.key]
		shared.ids[overlay] = edit.change.ID
		at, _ := slices.BinarySearch(shared.overlays, overlay)
		shared.overlays = slices.Insert(shared.overlays, at, overlay)
		if at == 0 {
			shared.change, shared.place = edit.change, place
		}
		for i, c := range edit.change.Consequences {
			if known := shared.consequences[edit.consequences[i]]; known != nil {
				if known.Overlays[0] < overlay {
					c = *known
				}
				c.Overlays = known.Overlays
			}
			c.Overlays = append(c.Overlays, overlay)
			slices.Sort(c.Overlays)
			shared.consequences[edit.consequences[i]] = &c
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
		last.Changes = append(last.Changes, shared.whole())
	}
	return sections
}

// whole returns the change with the consequences that it has in any overlay.
func (e *sharedEdit) whole() diff.Change {
	change := e.change
	change.IDs, change.Consequences = e.ids, nil
	for _, key := range slices.Sorted(maps.Keys(e.consequences)) {
		c := *e.consequences[key]
		if len(c.Overlays) == len(e.overlays) {
			c.Overlays = nil
		}
		change.Consequences = append(change.Consequences, c)
	}
	return change
}
