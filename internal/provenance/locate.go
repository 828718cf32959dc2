package provenance

import (
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/manifest"
)

// A Blame is the line to edit if a field is wrong.
type Blame struct {
	Pos diag.Position
	// Layer is the place of its step.
	Layer int
	// Approximate says that the line is not known, and that Pos is the object's.
	// Shared says that it sets this field in many objects, as a kustomization's labels do.
	Approximate, Shared bool
}

// sharing are the steps that set one value in many objects.
var sharing = []history.Kind{
	history.Namespace, history.Prefix, history.Suffix, history.Labels, history.Annotations, history.Replicas,
}

// Locate finds the last line to set the field at path or, for one that is absent, the line that is to blame.
func (o *Object) Locate(path manifest.Path) Blame { return o.locate(path, Change.isIncidental) }

// LocateKey is Locate for a field that is wrong whatever its value, and so whatever a variable holds.
func (o *Object) LocateKey(path manifest.Path) Blame {
	return o.locate(path, func(c Change) bool { return c.isIncidental() || c.isSubstitution() })
}

func (o *Object) locate(path manifest.Path, isIncidental func(Change) bool) Blame {
	if _, steps := path.Lookup(o.Fields()); steps < len(path) {
		return o.locateAbsent(path[:steps+1])
	}
	var cause *Change
	for _, c := range o.History(path) {
		// A value that someone wrote out is not the fault of a kustomization that sets it everywhere.
		repeats := cause != nil && cause.IsLiteral && c.Action == Kept && slices.Contains(sharing, c.Step.Kind)
		if !repeats && !isIncidental(c) {
			cause = &c
		}
	}
	if cause == nil {
		return o.locateObject()
	}
	return o.blame(*cause)
}

// isIncidental reports whether a change is no likely cause of a fault. A name starts at its own line, even when it
// has gained a hash or a prefix, unless that prefix is itself unfit for a name.
func (c Change) isIncidental() bool {
	switch c.Step.Kind {
	case history.Hash, history.Reference:
		return c.Action != Added
	case history.Prefix, history.Suffix:
		if c.Action != Changed {
			return false
		}
		affix := strings.Replace(c.after.value.Value, c.before.value.Value, "", 1)
		return strings.Trim(affix, "abcdefghijklmnopqrstuvwxyz0123456789-.") == ""
	}
	return c.IsConversion()
}

// locateAbsent blames the step that took a field away or, if it never was there, the one that made its parent.
func (o *Object) locateAbsent(path manifest.Path) Blame {
	if changes := o.History(path); len(changes) > 0 {
		return o.blame(changes[len(changes)-1])
	}
	if c, found := LastAdded(o.History(path[:len(path)-1])); found {
		return o.blame(c)
	}
	return o.locateObject()
}

// LastAdded returns the change from which a field has been there ever since.
func LastAdded(changes []Change) (_ Change, found bool) {
	for _, c := range slices.Backward(changes) {
		if c.Action == Added || c.Action == Changed && c.before.value.Kind != c.after.value.Kind {
			return c, true
		}
	}
	return Change{}, false
}

func (o *Object) blame(c Change) Blame {
	if c.Step.Kind == history.Unknown {
		return o.locateObject()
	}
	return Blame{Pos: c.Pos(), Layer: c.Layer, Shared: slices.Contains(sharing, c.Step.Kind)}
}

func (o *Object) locateObject() Blame {
	return Blame{Pos: o.textOf(o.Layers()[0]).whole().pos(), Layer: -1, Approximate: true}
}
