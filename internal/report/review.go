package report

import (
	"fmt"
	"strings"
)

// A Review is what a diff with a git revision says of the overlays themselves.
type Review struct {
	Roots    int       // affected or not
	Overlays []Overlay // those affected
	// Unchanged counts the objects of those overlays that no section holds.
	Unchanged int
}

// An Overlay is a root that reads a changed file.
type Overlay struct {
	Path   string        `json:"path"`
	Status OverlayStatus `json:"status"`
	// Reason is why it does not build or, if it is repaired or deleted, why it did not.
	Reason string `json:"reason,omitempty"`
}

// An OverlayStatus is what a change does to an overlay.
type OverlayStatus string

// The statuses.
const (
	OverlayBroken    OverlayStatus = "broken"
	OverlayNotBuilt  OverlayStatus = "not-built" // it needs a host or a program that it is not allowed
	OverlayDeleted   OverlayStatus = "deleted"
	OverlayAdded     OverlayStatus = "added"
	OverlayRepaired  OverlayStatus = "repaired"
	OverlayChanged   OverlayStatus = "changed"
	OverlayUnchanged OverlayStatus = "unchanged"
)

// Fails reports whether the overlay's changes are unknown.
func (s OverlayStatus) Fails() bool { return s == OverlayBroken || s == OverlayNotBuilt }

func (r *Review) paths(status OverlayStatus) []string {
	var paths []string
	for _, overlay := range r.Overlays {
		if overlay.Status == status {
			paths = append(paths, overlay.Path)
		}
	}
	return paths
}

// differs covers the overlay that comes or goes with no objects.
func (r *Review) differs() bool {
	return r != nil && len(r.paths(OverlayDeleted))+len(r.paths(OverlayAdded))+len(r.paths(OverlayRepaired)) > 0
}

// lines names the overlays whose fate the sections and errors do not tell.
func (r *Review) lines() []string {
	if r == nil {
		return nil
	}
	var lines []string
	list := func(label string, status OverlayStatus) {
		if paths := r.paths(status); paths != nil {
			lines = append(lines, label+": "+strings.Join(paths, ", "))
		}
	}
	list("Deleted", OverlayDeleted)
	list("Added", OverlayAdded)
	list("Repaired, so all its objects show as created", OverlayRepaired)
	for _, overlay := range r.Overlays {
		if overlay.Reason != "" && !overlay.Status.Fails() {
			lines = append(lines, fmt.Sprintf("%s did not build at the base revision: %s", overlay.Path, overlay.Reason))
		}
	}
	list("Read a changed file, yet did not change", OverlayUnchanged)
	return lines
}

func (r *Review) totals() string {
	var parts []string
	for _, status := range []OverlayStatus{OverlayBroken, OverlayNotBuilt, OverlayDeleted, OverlayAdded, OverlayRepaired, OverlayChanged, OverlayUnchanged} {
		if n := len(r.paths(status)); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(status), "-", " ")))
		}
	}
	if rest := r.Roots - len(r.Overlays); rest > 0 {
		parts = append(parts, fmt.Sprintf("%d not affected", rest))
	}
	return "Overlays: " + strings.Join(parts, ", ") + "."
}

// times returns in how many places each of the section's changes happens.
func (s Section) times() int { return max(1, len(s.Overlays)) }
