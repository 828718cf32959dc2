package diff

import (
	"slices"

	"kmt/internal/manifest"
)

// A Fate is what a controller does with an old object, beyond what its two versions show.
type Fate struct {
	// From is the app, directory or file that had the object. IsSameApp says that only its app's path has changed.
	From      string
	IsSameApp bool
	// If the new side lacks the object, these say why it is not deleted, what that waits for, or why it does not wait.
	Kept, Waiting, AtOnce string
	// Risk is what may happen instead.
	Risk string
	// Recreated says why it deletes the object and creates it again. IfRefused is why it would, should the server refuse
	// the update. IsNotUpdated says that it sends no update at all.
	Recreated, IfRefused string
	IsNotUpdated         bool

	// The rest are for a diff with a cluster. Hook has the phases in which the controller runs the object.
	Hook string
	// Transient says that it is created at each sync, and does not stay.
	Transient bool
	// NotApplied says why the controller passes it over.
	NotApplied string
	// Hidden names the fields that differ, and that its app ignores.
	Hidden string
}

// meet applies a fate to the result of a comparison.
func (c *Change) meet(fate Fate) {
	c.Risk, c.IsNotUpdated = fate.Risk, fate.IsNotUpdated
	if c.Action == Removed { // and not replaced by a new generation
		c.Waiting, c.AtOnce = fate.Waiting, fate.AtOnce
	}
	switch {
	case c.Action == Removed && fate.Kept != "":
		c.Action, c.Kept, c.Hunks, c.New = LeftBehind, fate.Kept, nil, c.Old
	case c.Action == Removed || fate.From == "":
	case c.Action == Unchanged:
		c.Action, c.From = Moved, fate.From
	case !fate.IsSameApp:
		c.From = fate.From
	}
}

// heedRefusal takes why the server would refuse an update, or "".
func (c *Change) heedRefusal(refusal string, fate Fate) {
	switch {
	case fate.Recreated != "":
		c.Action, c.Recreated = Changed, fate.Recreated
	case refusal == "" || c.Hook != "": // a hook is created anew
	case fate.IfRefused != "":
		c.Action, c.Recreated = Changed, refusal+", and "+fate.IfRefused
	case manifest.Get[any](c.Old.Object, "spec", "ttlSecondsAfterFinished") != nil:
		c.Notes = append(c.Notes, Note{Kind: Warning, Text: refusal + ", so the apply fails if the last run is still there"})
	default:
		c.Action, c.Error = NeedsReplace, refusal
	}
}

// Circumstances returns a phrase for each thing that the controller adds to the change.
func (c *Change) Circumstances() []string {
	var phrases []string
	for _, pair := range [][2]string{
		{"hook: ", c.Hook}, {"not applied: ", c.NotApplied}, {"deleted and created again: ", c.Recreated},
		{"moved from ", c.From}, {"left behind: ", c.Kept}, {"deleted at once: ", c.AtOnce},
		{"", c.Risk}, {"waiting: ", c.Waiting}, {"ignored: ", c.Hidden},
	} {
		if pair[1] != "" {
			phrases = append(phrases, pair[0]+pair[1])
		}
	}
	if c.Transient {
		phrases = append(phrases, "created anew each time, so there is nothing to compare it with")
	}
	return slices.Clip(phrases)
}
