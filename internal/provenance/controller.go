package provenance

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// A Controller says where the settings of an app are written. Its sources are in other traces, which are read only
// under their locks, since many apps have one parent.
type Controller struct {
	// Definition returns a field of the object that defines the app.
	Definition func(field manifest.Path) Source
	// Variable returns the field that gives a variable its value. It has no object if none does.
	Variable func(name string) Source
}

// A LaterStep is one that a controller takes after the build.
type LaterStep struct {
	Kind history.Kind
	// Field is that of the app's definition which asks for it.
	Field manifest.Path
	// Result has the top-level fields that the step may have changed.
	Result manifest.Fields
}

// Then returns the object that some later steps make of o.
func (o *Object) Then(final *manifest.Object, steps []LaterStep) *Object {
	return &Object{Object: final, texts: o.texts, losses: o.losses, load: func() []*Layer {
		layers := slices.Clip(o.Layers())
		for _, step := range steps {
			text, _ := json.Marshal(step.Result) // it was decoded from JSON
			tree := manifest.Chunk{Text: string(text)}.Node()
			for pair := range slices.Chunk(layers[len(layers)-1].Tree.Content, 2) {
				if _, isNew := step.Result[pair[0].Value]; !isNew {
					tree.Content = append(tree.Content, pair...)
				}
			}
			recorded := &history.Step{Kind: step.Kind, Entry: history.Entry{Field: step.Field}}
			layers = append(layers, &Layer{Version: history.Version{Step: recorded, Tree: tree}})
		}
		return layers
	}}
}

// Templated returns an object that is in no file. Each of its fields comes from the like one below a field of the
// app's definition.
func Templated(o *manifest.Object, template manifest.Path, controller *Controller) *Object {
	return &Object{Object: o, texts: &texts{controller: controller}, load: func() []*Layer {
		text, _ := json.Marshal(o.Object) // it has only JSON's types
		step := &history.Step{Kind: history.Template, Entry: history.Entry{Field: template}}
		return []*Layer{{Version: history.Version{Step: step, Tree: manifest.Chunk{Text: string(text)}.Node()}}}
	}}
}

// Charted returns an object that a template of a chart has made, as a field of the app's definition asks.
func Charted(o *manifest.Object, template string, field manifest.Path, controller *Controller) *Object {
	return &Object{Object: o, texts: &texts{controller: controller}, load: func() []*Layer {
		text, _ := json.Marshal(o.Object) // it has only JSON's types
		tree := manifest.Chunk{Text: string(text)}.Node()
		tree.HeadComment = "# Source: " + template
		step := &history.Step{Kind: history.Chart, Entry: history.Entry{Field: field}}
		return []*Layer{{Version: history.Version{Step: step, Tree: tree}}}
	}}
}

// Written returns the line at which a field, or as much of its path as exists, is written. That is the line with the
// variable, if one was substituted there. Any goroutine may ask.
func (s Source) Written() diag.Position { return s.written().pos() }

func (s Source) written() writing {
	s.Object.texts.mu.Lock()
	defer s.Object.texts.mu.Unlock()
	return s.Object.writingOf(s.Path)
}

// writingOf finds a field, or as much of its path as exists. Then its value is nil.
func (o *Object) writingOf(path manifest.Path) writing {
	for n := len(path); n > 0; n-- {
		if changes := slices.DeleteFunc(o.History(path[:n]), Change.isSubstitution); len(changes) > 0 {
			w := changes[len(changes)-1].writing
			if n < len(path) {
				w.value = nil
			}
			return w
		}
	}
	return o.textOf(o.Layers()[0]).whole()
}

func (c Change) isSubstitution() bool { return c.Step.Kind == history.Substitution }

// inDefinition returns the field of the app's definition that an entry stands for, or nil.
func (t *texts) inDefinition(e history.Entry) manifest.Path {
	switch {
	case t.controller == nil || e.Plugin != nil:
		return nil
	case e.In == nil:
		return e.Field
	}
	return t.inputs[e.In.Path].Kustomization.Edits.From(e.Field)
}

var variableName = memo.Regexp(`\$\$|\$\{#?(\w+)`)

// substitution blames a change on the first variable with a value or, if defaults did it all, on its own line.
func (o *Object) substitution(c *Change) (w writing, sources []Source) {
	old := cmp.Or(c.before.value, &yaml.Node{})
	var seen []string
	for _, m := range variableName().FindAllStringSubmatch(old.Value, -1) {
		source := o.texts.controller.Variable(m[1])
		if source.Object == nil || slices.Contains(seen, m[1]) {
			continue
		}
		seen = append(seen, m[1])
		if w.text == nil {
			w = source.written()
		}
		if source.Object.GetKind() != "" {
			sources = append(sources, source)
		}
	}
	if w.text == nil && strings.Contains(old.Value, "$") {
		earlier := &Object{texts: o.texts, layers: o.Layers()[:c.Layer]}
		return earlier.writingOf(c.before.path), nil
	} else if w.text == nil {
		w = o.texts.entry(c.Step.Entry)
	}
	return w, sources
}
