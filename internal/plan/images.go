package plan

import (
	"slices"

	"kmt/internal/diff"
)

// Images returns a line for each distinct change of an image in the objects that stay, as in "shop 1.4.0 → 1.4.1".
func Images(d *diff.Result) (lines []string) {
	for c := range d.Changes() {
		for i := 0; c.Old != nil && i < len(c.Images); i++ {
			name, from, to := ImageChange(c.Images[i].Old, c.Images[i].New)
			line := name + " " + from + " → " + to
			switch {
			case from == "":
				line = to + " (new)"
			case name == "":
				line = from + " → " + to
			}
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
