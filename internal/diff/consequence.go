package diff

import (
	"fmt"
	"strings"

	"kmt/internal/crd"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A ConsequenceKind sorts consequences for programs that read them.
type ConsequenceKind string

// The kinds of consequence.
const (
	DataLoss       ConsequenceKind = "data-loss"
	NoRestart      ConsequenceKind = "no-restart"   // a ConfigMap or Secret changes under running pods
	Reloaded       ConsequenceKind = "reloaded"     // the same, but a controller is asked to restart them
	StillNeeded    ConsequenceKind = "still-needed" // it, or one of its keys, goes while pods need it
	VersionRemoved ConsequenceKind = "version-removed"
	ReplicasReset  ConsequenceKind = "replicas-reset"
	WiderRBAC      ConsequenceKind = "wider-rbac"
)

// A Consequence is something that follows from a change, and that its diff does not say.
type Consequence struct {
	Kind ConsequenceKind
	// Text can follow the object's name.
	Text string
	// Fields are those that cause it. It has none if the change as a whole does.
	Fields []manifest.Path
	// Overlays is set if it holds in only some of the targets that share the change.
	Overlays []string
}

// Phrase returns the text, and the targets that it is limited to.
func (c Consequence) Phrase() string {
	if c.Overlays == nil {
		return c.Text
	}
	return fmt.Sprintf("%s (only in %s)", c.Text, strings.Join(c.Overlays, ", "))
}

// findConsequences takes the unmasked sides too. They only decide: every word comes from the masked ones.
func (c *Change) findConsequences(before, after *manifest.Object, known kinds.Table, around *Surroundings) {
	if c.Action == Unchanged || c.Action == LeftBehind || c.NotApplied != "" {
		return
	}
	c.findDataLoss(before, around)
	// A diff with a cluster has a warning of its own for what it prunes.
	if c.Action == Changed || c.Action == Removed {
		c.findUsers(before, after, around)
	}
	if c.New != nil {
		c.findImages(known)
		c.findWiderRBAC()
		c.findRemovedVersions()
	}
}

func (c *Change) findRemovedVersions() {
	if c.Old == nil || !c.New.Is(kinds.CRD) {
		return
	}
	old, now := crd.Read(c.Old), crd.Read(c.New)
	for _, version := range old.Versions {
		if version.Served && now.Served(version.Name) == nil {
			c.follows(VersionRemoved, []manifest.Path{manifest.Keys("spec", "versions")}, "no longer serves %s", version.Name)
		}
	}
}

func (c *Change) follows(kind ConsequenceKind, fields []manifest.Path, format string, args ...any) {
	c.Consequences = append(c.Consequences, Consequence{Kind: kind, Text: fmt.Sprintf(format, args...), Fields: fields})
}

// under returns a path for each of some top-level keys.
func under(keys ...string) (paths []manifest.Path) {
	for _, key := range keys {
		paths = append(paths, manifest.Keys(key))
	}
	return paths
}
