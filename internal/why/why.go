// Package why says which lines made a field of an object what it is.
package why

import (
	"context"
	"fmt"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/input"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/target"
)

// A Question names an object as KIND/NAME and, unless Field is empty, one of its fields.
type Question struct {
	Object, Namespace, Field string
	ShowSecrets              bool
}

// An Answer has no value that a diff would hide, and none that was copied from one, unless the question says so.
type Answer struct {
	Object manifest.ID
	// Removal is set if the build leaves the object out.
	Removal *Change
	// Fields are the scalars, and the empty mappings and lists, that are or were at the field asked for, or below it.
	Fields []Field
	// IsExact says that the only one is the very field that was asked for.
	IsExact bool
	// Lines are the object as YAML, if no field was asked for.
	Lines []Line
}

// A Field has its changes in the order that they were made.
type Field struct {
	Path    manifest.Path
	Changes []Change
}

// A Change is one step's write of one field.
type Change struct {
	Pos  diag.Position
	Step history.Kind
	// By is the field of the kustomization, or the kind of plugin, that asked for the step. A resource has none.
	By     string
	Action provenance.Action
	// Old and New are each a scalar, an empty mapping or list, or a Placeholder.
	Old, New any
	// Template is the file in a chart that made the object.
	Template string
	Sources  []Source
}

// A Source is a field of another object that a value came from.
type Source struct {
	Object manifest.ID
	Path   manifest.Path
	Pos    diag.Position
}

// Trace builds a source with its history or, if it is no kustomization, reads it.
func Trace(ctx context.Context, loader *input.Loader, source input.Source) (*provenance.Trace, error) {
	if source.IsBuilt() {
		t := target.Overlay(source.Path, loader.Build)
		trace, err := t.Trace(ctx, kustomize.NewBuilder(1))
		if err == nil && trace.Fallback != "" {
			return nil, t.Pos.Errorf("%s", noHistory(trace))
		}
		return trace, err
	}
	trace := &provenance.Trace{Files: map[string][]byte{}}
	return trace, loader.Each(ctx, source, func(name string, data []byte) error {
		docs, err := manifest.Parse(name, data)
		trace.AddFile(name, data, docs)
		return err
	})
}

func noHistory(trace *provenance.Trace) string {
	return "there is no history to show: krusty built this, because of " + trace.Fallback
}

// Ask answers a question. Its error offers the nearest name, or the choices.
func Ask(trace *provenance.Trace, q Question) (*Answer, error) {
	v, answer := newViewer(q), &Answer{}
	o, isRemoved, err := v.findObject(trace, q)
	if err != nil {
		return nil, err
	}
	answer.Object, _ = v.identity(o)
	fields := []provenance.Field{o.Root()}
	if isRemoved {
		kind := o.History(manifest.Keys("kind"))
		answer.Removal = &v.show(o, kind[len(kind)-1:])[0]
		answer.Removal.Old = nil
	}
	if q.Field != "" {
		fields, err = v.findFields(o, q.Field)
		if err != nil {
			return nil, fmt.Errorf("%s %w", answer.Object, err)
		}
	} else if !isRemoved {
		answer.Lines, err = v.blame(o)
	}
	for _, field := range fields {
		for _, leaf := range field.Leaves() {
			answer.Fields = append(answer.Fields, Field{v.path(o, leaf.Layer, leaf.Path), v.show(o, leaf.History())})
			answer.IsExact = len(answer.Fields) == 1 && len(leaf.Path) == len(field.Path)
		}
	}
	return answer, err
}

// show returns the changes of one field as they may be shown.
func (v *viewer) show(o *provenance.Object, changes []provenance.Change) []Change {
	shown := v.writes(o, changes)
	for i, c := range changes {
		for _, source := range c.Sources {
			id, _ := v.identity(source.Object)
			path := v.path(source.Object, source.Object.Root().Layer, source.Path)
			shown[i].Sources = append(shown[i].Sources, Source{id, path, source.Pos()})
		}
	}
	return shown
}

// writes is show without the sources.
func (v *viewer) writes(o *provenance.Object, changes []provenance.Change) (shown []Change) {
	wasCopied := false
	for i, isCopied := range v.copiedSecrets(o, changes) {
		c := changes[i]
		s := Change{Pos: c.Pos(), Step: c.Step.Kind, By: c.By(), Action: c.Action, Template: o.Template(c)}
		if path, value := c.Old(); path != nil {
			s.Old = v.value(o, c.Layer-1, path, value, wasCopied)
		}
		if path, value := c.New(); path != nil {
			s.New = v.value(o, c.Layer, path, value, isCopied)
		}
		shown, wasCopied = append(shown, s), isCopied
	}
	return shown
}
