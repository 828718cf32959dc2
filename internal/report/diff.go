// Package report writes results for people and for programs, a file to a format.
// What it is given is masked already; it escapes that for the place where it goes.
package report

import (
	"iter"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// A Diff is the result of any kind of comparison.
type Diff struct {
	// Cluster is the old side of a comparison with a cluster. Offline, Old and New describe the sides.
	Cluster  *Cluster
	Old, New string

	// Review is set for a comparison with a git revision.
	Review *Review

	Sections []Section
	// SawDeletions says that objects missing from the new side were looked for.
	SawDeletions bool
	Orphans      []manifest.ID
	// Skipped is what may differ and was not compared. It makes the result incomplete and, under Strict, a failure.
	Skipped []manifest.Skipped
	Strict  bool
	// Notes and Errors concern no one object. An error means that the result is incomplete.
	Notes, Errors []string
	// Warnings are those that reading and building gave. They have been on stderr, so the summary leaves them out.
	Warnings []string
}

// A Cluster is what a diff was compared with.
type Cluster struct {
	Context   string `json:"context"`
	Server    string `json:"server"`
	Namespace string `json:"namespace"` // for objects that name none
}

// A Section is a set of changes and, in a review of a repository, the overlays that they happen in.
type Section struct {
	Overlays []string
	Changes  []diff.Change
}

// remarks returns the notes and warnings, for a report that is read apart from stderr.
func (d *Diff) remarks() []string {
	remarks := append([]string{}, d.Notes...)
	for _, warning := range d.Warnings {
		remarks = append(remarks, "warning: "+warning)
	}
	return remarks
}

// Changes yields the changes of every section.
func (d *Diff) Changes() iter.Seq[*diff.Change] {
	return func(yield func(*diff.Change) bool) {
		for _, section := range d.Sections {
			for i := range section.Changes {
				if !yield(&section.Changes[i]) {
					return
				}
			}
		}
	}
}

// Counts returns how many objects each action befalls.
func (d *Diff) Counts() map[diff.Action]int {
	counts := map[diff.Action]int{}
	for _, section := range d.Sections {
		for _, c := range section.Changes {
			counts[c.Action] += section.times()
		}
	}
	if d.Review != nil {
		counts[diff.Unchanged] += d.Review.Unchanged
	}
	return counts
}

// Fails reports whether the apply would fail, or kmt could not tell.
func (d *Diff) Fails() bool {
	return len(d.Errors) > 0 || d.objectFails() || d.Strict && len(d.Skipped) > 0
}

func (d *Diff) objectFails() bool {
	counts := d.Counts()
	return counts[diff.Failed]+counts[diff.NeedsReplace] > 0
}

// Differs reports whether any object is not unchanged.
func (d *Diff) Differs() bool {
	for c := range d.Changes() {
		if c.Action != diff.Unchanged {
			return true
		}
	}
	return d.Review.differs()
}
