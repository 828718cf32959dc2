package provenance

import (
	"reflect"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// An Action is what a step did to a field.
type Action string

// The actions. Kept is a write of the value that the field already had.
const (
	Added   Action = "added"
	Changed Action = "changed"
	Kept    Action = "kept"
	Removed Action = "removed"
)

// A Change is one step's write of one field.
type Change struct {
	Action Action
	Step   *history.Step
	// Layer is the step's place among the object's layers.
	Layer int
	// IsLiteral says that the value is written out at Pos, and is not made from anything else.
	IsLiteral bool
	// Sources are the fields of other objects that the value came from.
	Sources []Source

	writing
	before, after spot
	// defined is the field of an app's definition that asked for the step, if one did.
	defined manifest.Path
}

// A Source is a field that a replacement, a var or a reference read. Its object is as it was then.
type Source struct {
	Object *Object
	Path   manifest.Path // nil if it is not known
}

// Pos returns the last line to set the source.
func (s Source) Pos() diag.Position {
	if changes := s.Object.History(s.Path); len(changes) > 0 {
		return changes[len(changes)-1].Pos()
	}
	return s.Object.locateObject().Pos
}

// By names what asked for the change: a field of a kustomization or of an app, or the kind of a plugin.
// A resource has none.
func (c Change) By() string {
	switch step := c.Step; {
	case step.Kind == history.Resource:
		return ""
	case c.defined != nil:
		return c.defined[:min(len(c.defined), 2)].String()
	case step.Plugin != nil:
		return manifest.Scalar(step.Plugin[len(step.Plugin)-1].Tree, "kind")
	case step.Field != nil:
		return step.Field[0].Key
	case step.Kind == history.LocalConfig:
		return "local-config"
	}
	return string(c.Step.Kind)
}

var sourceComment = memo.Regexp(`(?m)^# Source: (.+)$`)

// Template returns the file in a chart that made a change, as Helm names it in a comment, or "".
func (o *Object) Template(c Change) string {
	if tree := o.Layers()[c.Layer].Tree; c.Step.Kind == history.Chart && len(tree.Content) > 0 {
		if m := sourceComment().FindStringSubmatch(tree.HeadComment + "\n" + tree.Content[0].HeadComment); m != nil {
			return m[1]
		}
	}
	return ""
}

// Pos returns the line that made the change.
func (c Change) Pos() diag.Position { return c.pos() }

// Old returns the field's path and value before the change. It has none if it was added.
func (c Change) Old() (manifest.Path, any) { return c.before.get() }

// New returns the field's path and value after the change. It has none if it was removed.
func (c Change) New() (manifest.Path, any) { return c.after.get() }

func (s spot) get() (manifest.Path, any) {
	if s.value == nil {
		return nil, nil
	}
	return s.path, valueOf(s.value)
}

// History returns the changes to the field at a path of the finished object, the first one first.
func (o *Object) History(path manifest.Path) []Change {
	return o.changes(o.trail(len(o.Layers())-1, path))
}

func (o *Object) changes(trail []spot) (changes []Change) {
	var before spot
	for i, after := range trail {
		c := Change{Step: o.Layers()[i].Step, Layer: i, before: before, after: after}
		if (before.value != nil || after.value != nil) && o.explain(&c) {
			entry := c.Step.Entry
			if kind := c.Step.Kind; (kind == history.Labels || kind == history.Annotations) && len(after.path) > 0 {
				entry = entry.Key(after.path[len(after.path)-1].Key) // an app may have set just this one
			}
			c.defined = o.texts.inDefinition(entry)
			changes = append(changes, c)
		}
		before = after
	}
	return changes
}

// overwriting are the steps whose stamps show what they wrote. Others rebuild much that they do not mean to set.
var overwriting = []history.Kind{
	history.Namespace, history.Labels, history.Annotations, history.Replicas, history.Image, history.Replacement,
	history.ValueAdd,
}

// explain fills in a change, and reports whether its step wrote the field at all.
func (o *Object) explain(c *Change) bool {
	old, now, kind := c.before.value, c.after.value, c.Step.Kind
	switch {
	case now == nil:
		c.Action, c.writing = Removed, o.remover(c)
		return true
	case old == nil:
		c.Action = Added
	case differs(old, now):
		c.Action = Changed
	default:
		c.Action = Kept
	}
	c.writing, c.IsLiteral = o.written(c)
	if c.IsLiteral {
		return true
	}
	if c.Action == Kept && (!slices.Contains(overwriting, kind) || !history.WrittenIn(now, c.Layer)) {
		return false
	}
	if c.text == nil {
		c.writing, c.Sources = o.cause(c)
	}
	return true
}

// differs compares only scalars. A mapping or a list is the same field, whatever happens inside it.
func differs(old, now *yaml.Node) bool {
	switch {
	case old.Kind != now.Kind:
		return true
	case now.Kind != yaml.ScalarNode || old.Value == now.Value && old.Tag == now.Tag && old.Style == now.Style:
		return false
	}
	return !reflect.DeepEqual(valueOf(old), valueOf(now))
}

// IsConversion reports whether a step changed only the type of a value, in passing. kustomize makes strings of
// all annotations, and at times of labels.
func (c Change) IsConversion() bool {
	return c.Action == Changed && !c.IsLiteral && !slices.Contains(overwriting, c.Step.Kind) && !c.isSubstitution() &&
		c.before.value.Value == c.after.value.Value && c.after.value.Kind == yaml.ScalarNode
}

// cause finds the line behind a change whose value is not written out in the step's own text.
func (o *Object) cause(c *Change) (writing, []Source) {
	layer, path := o.Layers()[c.Layer], c.after.path
	switch step := c.Step; step.Kind {
	case history.Labels, history.Annotations:
		return o.texts.entry(step.Key(path[len(path)-1].Key)), nil
	case history.Hash:
		for _, earlier := range slices.Backward(o.Layers()[:c.Layer]) {
			if earlier.Step.Kind == history.Generator {
				return o.textOf(earlier).whole(), nil
			}
		}
		return o.textOf(o.Layers()[0]).whole(), nil
	case history.Reference:
		return o.renaming(c)
	case history.Substitution:
		return o.substitution(c)
	case history.Template:
		return o.texts.controller.Definition(slices.Concat(step.Field, path)).written(), nil
	case history.Var:
		var first history.Entry
		var sources []Source
		for _, source := range slices.Backward(step.Sources) {
			if c.before.value != nil && strings.Contains(c.before.value.Value, "$("+source.Var+")") {
				first, sources = source.Entry, append([]Source{o.texts.source(source)}, sources...)
			}
		}
		if sources != nil {
			return o.texts.entry(first), sources
		}
	case history.Replacement:
		if len(step.Sources) > 0 {
			return o.textOf(layer).whole(), []Source{o.texts.source(step.Sources[0])}
		}
		return o.textOf(layer).whole(), nil
	case history.MergePatch:
		return o.namesakeIn(o.textOf(layer), c.after), nil
	case history.Resource, history.Generator, history.JSONPatch, history.Chart, history.Unknown:
		return o.textOf(layer).whole(), nil
	}
	return o.texts.entry(c.Step.Entry), nil
}

func (t *texts) source(s history.Source) Source { return Source{t.objectAt(s.Versions), s.Field} }

// renaming blames a changed reference on what last renamed, or moved, the object that it means.
func (o *Object) renaming(c *Change) (writing, []Source) {
	key, name := "name", c.after.value.Value
	if last := len(c.after.path) - 1; c.after.path[last].Key == "namespace" {
		tree := o.Layers()[c.Layer].Tree
		key, name = "namespace", manifest.Scalar(o.texts.in(tree, c.after.path[:last]), "name")
	}
	for _, source := range c.Step.Sources {
		referent, path := o.texts.objectAt(source.Versions), manifest.Keys("metadata", key)
		if referent.GetName() != name || manifest.Get[string](referent.Fields(), "metadata", key) != c.after.value.Value {
			continue
		}
		if changes := referent.History(path); len(changes) > 0 {
			return changes[len(changes)-1].writing, []Source{{referent, path}}
		}
	}
	return o.texts.entry(c.Step.Entry), nil
}
