package diff

import (
	"iter"
	"maps"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Result is the outcome of any kind of comparison.
type Result struct {
	// Cluster is the old side of a comparison with a cluster. Offline, Old and New describe the sides.
	Cluster  *Cluster
	Old, New string

	// Review is set for a comparison with a git revision.
	Review *Review
	// Apps counts those that were compared with a cluster. Each is a section.
	Apps int

	Sections []Section
	// SawDeletions says that objects missing from the new side were looked for.
	SawDeletions bool
	Orphans      []manifest.ID
	// Skipped is what may differ and was not compared.
	Skipped []diag.Skipped
	// Notes and Errors concern no one object. Warnings are those of reading and building.
	Notes, Warnings, Errors []diag.Diagnostic
	// Strict makes a failure of anything skipped, and of any warning but a deprecation.
	Strict bool
}

// A Cluster is what a diff was compared with.
type Cluster struct {
	Context   string `json:"context"`
	Server    string `json:"server"`
	Namespace string `json:"namespace"` // for objects that name none
}

// A Section is a set of changes and, in a review of a repository, the labels of the targets that they happen in.
type Section struct {
	Overlays []string
	Changes  []Change
}

// Times returns in how many places each of the section's changes happens.
func (s Section) Times() int { return max(1, len(s.Overlays)) }

// Namer returns a way to name the section's objects, which gives their namespaces only if it has several.
func (s Section) Namer() func(manifest.ID) string {
	if len((&Result{Sections: []Section{s}}).Namespaces()) > 1 {
		return manifest.ID.Qualified
	}
	return manifest.ID.String
}

// Namespaces returns those of the compared objects, in order.
func (d *Result) Namespaces() []string {
	used := map[string]bool{}
	for c := range d.Changes() {
		used[c.ID.Namespace] = true
	}
	delete(used, "")
	return slices.Sorted(maps.Keys(used))
}

// Changes yields the changes of every section.
func (d *Result) Changes() iter.Seq[*Change] {
	return func(yield func(*Change) bool) {
		for _, section := range d.Sections {
			for i := range section.Changes {
				if !yield(&section.Changes[i]) {
					return
				}
			}
		}
	}
}

// Counts returns how many objects have each action.
func (d *Result) Counts() map[Action]int {
	counts := map[Action]int{}
	for _, section := range d.Sections {
		for _, c := range section.Changes {
			counts[c.Action] += section.Times()
		}
	}
	if d.Review != nil {
		counts[Unchanged] += d.Review.Unchanged
	}
	return counts
}

// Compared returns how many objects were compared.
func (d *Result) Compared() (total int) {
	for _, count := range d.Counts() {
		total += count
	}
	return total
}

// Incomplete reports whether there may be changes that the result does not show.
func (d *Result) Incomplete() bool { return len(d.Errors)+len(d.Skipped) > 0 }

// Fails reports whether the apply would fail, or kmt could not tell.
func (d *Result) Fails() bool { return len(d.Errors) > 0 || d.ObjectFails() || d.FailsStrict() }

// ObjectFails reports whether the apply of any object would fail.
func (d *Result) ObjectFails() bool {
	counts := d.Counts()
	return counts[Failed]+counts[NeedsReplace] > 0
}

// FailsStrict reports whether Strict is set, and finds something to refuse.
func (d *Result) FailsStrict() bool {
	if !d.Strict {
		return false
	}
	found := len(d.Skipped) > 0 || slices.ContainsFunc(d.Warnings, diag.FailsStrict)
	for c := range d.Changes() {
		found = found || slices.ContainsFunc(c.Notes, func(n Note) bool { return n.Severity() == diag.Warning })
	}
	return found
}

// IsChange is false for an unchanged object, and for one that stays in a cluster as it is.
func (d *Result) IsChange(c *Change) bool {
	return c.Action != Unchanged && (c.Action != LeftBehind || d.Cluster == nil)
}

// Targets returns the word for what the sections are in, or "" if they have no labels.
func (d *Result) Targets() string {
	switch {
	case d.Review != nil:
		return d.Review.Noun()
	case d.Apps > 0:
		return string(Apps)
	}
	return ""
}

// Differs reports whether anything changes.
func (d *Result) Differs() bool {
	for c := range d.Changes() {
		if d.IsChange(c) {
			return true
		}
	}
	return d.Review.differs()
}
