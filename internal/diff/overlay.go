package diff

import "slices"

// A Review is what a diff with a git revision says of the targets themselves.
type Review struct {
	Overlays []Overlay // those affected
	// Unaffected counts the others.
	Unaffected map[Class]int
	// Unchanged counts the objects of affected targets that no section holds.
	Unchanged int
	// Unrelated marks, by their Error, the warnings that the base revision had too, in files that the change leaves alone.
	Unrelated map[string]bool
}

// A Class is a kind of target, as totals count them.
type Class string

// The classes.
const (
	Apps     Class = "apps"
	Overlays Class = "overlays"
	Files    Class = "files"
)

// An Overlay is a target that a change affects. An app is one too.
type Overlay struct {
	Path   string        `json:"path"`
	Status OverlayStatus `json:"status"`
	// Reason is why it does not build or, if it is repaired or deleted, why it did not.
	Reason string `json:"reason,omitempty"`

	// App is the full name of an app.
	App       string `json:"app,omitempty"`
	Cluster   string `json:"cluster,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Destination is set for an Application that goes to another cluster than Argo CD's own.
	Destination string `json:"destination,omitempty"`
	Pin         string `json:"pin,omitempty"`
	Waiting     string `json:"waiting,omitempty"`

	Class Class `json:"-"`
}

// Label returns the name by which sections and reports know the target.
func (o Overlay) Label() string {
	if o.App != "" {
		return o.App
	}
	return o.Path
}

// An OverlayStatus is what a change does to a target.
type OverlayStatus string

// The statuses.
const (
	OverlayBroken   OverlayStatus = "broken"
	OverlayNotBuilt OverlayStatus = "not-built" // it needs a host or a program that it is not allowed
	// OverlayNotRendered is for an app that kmt has no way to render. It is among the paths that were not compared.
	OverlayNotRendered OverlayStatus = "not-rendered"
	OverlayDeleted     OverlayStatus = "deleted"
	OverlayAdded       OverlayStatus = "added"
	OverlayRepaired    OverlayStatus = "repaired"
	OverlayChanged     OverlayStatus = "changed"
	OverlayUnchanged   OverlayStatus = "unchanged"
)

// Fails reports whether the target should have been compared, and could not be.
func (s OverlayStatus) Fails() bool { return s == OverlayBroken || s == OverlayNotBuilt }

// Labels returns the targets that have a status.
func (r *Review) Labels(status OverlayStatus) []string {
	var labels []string
	for _, overlay := range r.Overlays {
		if overlay.Status == status {
			labels = append(labels, overlay.Label())
		}
	}
	return labels
}

// Noun returns the word for all the affected targets.
func (r *Review) Noun() string {
	switch {
	case len(r.Overlays) == 0:
		return string(Overlays)
	case slices.ContainsFunc(r.Overlays, func(o Overlay) bool { return o.Class != r.Overlays[0].Class }):
		return "targets"
	}
	return string(r.Overlays[0].Class)
}

// differs covers the target that comes or goes with no objects, or in which only folded labels change.
func (r *Review) differs() bool {
	return r != nil && slices.ContainsFunc(r.Overlays, func(o Overlay) bool {
		return slices.Contains([]OverlayStatus{OverlayDeleted, OverlayAdded, OverlayRepaired, OverlayChanged}, o.Status)
	})
}
