package diff

// A Review is what a diff with a git revision says of the overlays themselves.
type Review struct {
	Roots    int       // affected or not
	Overlays []Overlay // those affected
	// Unchanged counts the objects of those overlays that no section holds.
	Unchanged int
}

// An Overlay is a target that reads a changed file.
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

// Paths returns the overlays that have a status.
func (r *Review) Paths(status OverlayStatus) []string {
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
	return r != nil && len(r.Paths(OverlayDeleted))+len(r.Paths(OverlayAdded))+len(r.Paths(OverlayRepaired)) > 0
}
