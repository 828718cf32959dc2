// Package diff turns old and new objects into Changes: paired, free of server noise, and masked.
package diff

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/realname"
)

// An Action is what happens to one object.
type Action string

// The actions.
const (
	Failed        Action = "failed"
	NeedsReplace  Action = "needs-replace"
	Pruned        Action = "pruned"      // from a cluster
	Removed       Action = "removed"     // from the manifests
	LeftBehind    Action = "left-behind" // removed, and not deleted by its controller
	Created       Action = "created"
	NewGeneration Action = "new-generation"
	Changed       Action = "changed"
	Moved         Action = "moved" // to another directory or app, and otherwise unchanged
	Unchanged     Action = "unchanged"
)

// Actions returns every action, most severe first.
func Actions() []Action {
	return []Action{Failed, NeedsReplace, Pruned, Removed, LeftBehind, Created, NewGeneration, Changed, Moved, Unchanged}
}

// Fails reports whether the apply would not go through.
func (a Action) Fails() bool { return a == Failed || a == NeedsReplace }

// Options say what a comparison shows.
type Options struct {
	Pairing
	ShowSecrets       bool
	ShowManagedFields bool
	Ignore            []Ignore
	// KeepUnchanged fills in Old and New for unchanged objects too.
	KeepUnchanged bool
	// Around are the objects of the same cluster. Without it, they are those that are compared.
	Around *Surroundings

	// Only Between heeds the rest. Fates are by the IDs of old objects, and Hooks by those of any.
	Fates map[manifest.ID]Fate
	Hooks map[manifest.ID]string
	// Unsynced, if set, returns the fields of an object that its controller never updates.
	Unsynced func(*manifest.Object) []manifest.Path
	// Refusal, if set, returns why the server would refuse to update an object in place, or "".
	Refusal func(before, after *manifest.Object, around *Surroundings) string
}

// A Change is what would happen to one object. All of it is masked, and none of it is escaped.
type Change struct {
	ID    manifest.ID
	OldID manifest.ID // of the object compared with; zero if there is none
	// IDs has the object's own in each target, where several share the change.
	IDs map[string]manifest.ID
	// HasNamesake says that another namespace has an object of the same kind and name.
	HasNamesake bool
	Version     string // the API version, without its group
	Pos         diag.Position
	Action      Action

	Old, New *manifest.Object // either may be nil
	Fields   []manifest.Path  // those that differ, if there are two sides
	Hunks    []Hunk
	// Ignored says that Options.Ignore hid a difference.
	Ignored bool

	// UsedBy is the workload that shows OldID to be the generation in use, if one does.
	UsedBy manifest.ID
	// Guess says that another generation matched as well as OldID.
	Guess bool
	// Restart holds the reasons why a workload's pods are replaced, and RestartFields those of Fields that do that.
	Restart       []string
	RestartFields []manifest.Path
	Consequences  []Consequence
	Images        []Image

	// Fate has what of the object's fate bears on this change. Waiting says why the controller does not apply it yet.
	Fate

	Method      Method // zero offline
	Unvalidated string // why the server was not asked, where it should have been
	Notes       []Note
	Error       string
}

// APIVersion returns the object's group and version.
func (c *Change) APIVersion() string {
	return schema.GroupVersion{Group: c.ID.Group, Version: c.Version}.String()
}

// Renamed reports whether the object is compared with one of another name.
func (c *Change) Renamed() bool { return c.OldID.Name != "" && c.OldID.Name != c.ID.Name }

func newChange(o *manifest.Object, match realname.Match) Change {
	id, version := mask.Identity(o)
	user := match.User
	user.Namespace, user.Name = mask.Tokens(user.Namespace), mask.Tokens(user.Name)
	return Change{ID: id, Version: version, Pos: o.Pos, UsedBy: user, Guess: match.Guess}
}

// compare fills in what follows from the two sides, of which one may be nil.
// It is the only way for an object to get into a Change.
func (c *Change) compare(before, after *manifest.Object, opts Options) {
	if before != nil {
		c.OldID, _ = mask.Identity(before)
	}
	c.Action = Unchanged
	if !opts.KeepUnchanged && same(before, after) {
		return
	}
	before, after = denoise(mask.MergeStringData(before), mask.MergeStringData(after), opts.ShowManagedFields)
	differs := !same(before, after)
	for _, ignore := range opts.Ignore {
		ignore.remove(c.ID, before, after)
	}
	if !opts.ShowSecrets {
		before, after = mask.Pair(before, after)
	}
	if !same(before, after) {
		c.Hunks = hunks(render(before), render(after))
	}
	switch {
	case before == nil:
		c.Action = Created
	case after == nil:
		c.Action = Removed
	case c.Renamed():
		c.Action = NewGeneration
	case c.Hunks != nil:
		c.Action = Changed
	default:
		c.Ignored = differs && same(before, after)
	}
	if c.Action != Unchanged || opts.KeepUnchanged {
		c.Old, c.New = before, after
	}
	if before != nil && after != nil && c.Hunks != nil {
		c.Fields = changedFields(nil, before.Object, after.Object)
	}
}

// Differ reports whether two versions of an object differ in more than the server's bookkeeping. Either may be nil.
func Differ(before, after *manifest.Object) bool {
	return !same(before, after) && !same(denoise(before, after, false))
}

func same(a, b *manifest.Object) bool {
	return a == b || a != nil && b != nil && reflect.DeepEqual(a.Object, b.Object)
}
