// Package provenance says which file and line set each field of an object. It reads that from the history of a build.
package provenance

import (
	"slices"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
)

// A Trace is some objects, and where they came from. It is for one goroutine at a time.
type Trace struct {
	Objects []*Object
	// Removed are the objects that a build left out of its output, as they last were.
	Removed []*Object
	// Kustomizations are those on this disk, the root first.
	Kustomizations []*kustfile.File
	// Matches are their entries that choose objects, and those of their builtin transformers.
	Matches []Match
	// Files holds what was read, by the names that positions use.
	Files    map[string][]byte
	Warnings []diag.Diagnostic
	// Fallback says why krusty did the build, which then has no history. It can follow "because of".
	Fallback string
}

// AddFile adds the objects of a plain manifest.
func (t *Trace) AddFile(name string, data []byte, docs []manifest.Document) {
	t.Files[name] = data
	for _, doc := range docs {
		if doc.Object != nil {
			t.Objects = append(t.Objects, Plain(doc))
		}
	}
}

// Plain returns an object that is just as it is written.
func Plain(doc manifest.Document) *Object { return InApp(doc, nil) }

// InApp is Plain for an object on which a controller may take later steps.
func InApp(doc manifest.Document, controller *Controller) *Object {
	return &Object{Object: doc.Object, texts: &texts{controller: controller}, load: func() []*Layer {
		return []*Layer{definedBy(&Text{Root: doc.Node(), chunk: doc.Chunk})}
	}}
}

// Of returns the trace of a build that kept its history, and whose objects these are. controller is nil unless the
// build is an app's.
func Of(result *kustomize.Result, objects []*manifest.Object, controller *Controller) *Trace {
	trace := &Trace{Files: map[string][]byte{}, Warnings: result.Warnings, Fallback: result.Fallback}
	for _, in := range result.Inputs {
		if _, isKnown := trace.Files[in.Name]; !isKnown && in.Kustomization != nil && !in.IsRemote() {
			trace.Kustomizations = append(trace.Kustomizations, in.Kustomization)
		}
		trace.Files[in.Name] = in.Data
	}
	texts := &texts{inputs: result.Inputs.Index(), root: result.Inputs[0].Name, controller: controller}
	if result.History == nil {
		trace.Objects = guessOrigins(objects, result.Inputs, texts)
		return trace
	}
	for i, o := range objects {
		trace.Objects = append(trace.Objects, texts.object(o, result.History.Objects[i]))
	}
	for _, loss := range result.Losses {
		trace.Objects[loss.Object].losses = append(trace.Objects[loss.Object].losses, loss)
	}
	for _, versions := range result.History.Removed {
		last := texts.objectAt(versions[:len(versions)-1])
		trace.Removed = append(trace.Removed, texts.object(last.Object, versions))
	}
	trace.Matches = texts.matches(result.History.Matches, slices.Concat(trace.Objects, trace.Removed))
	return trace
}

// Images returns the images of the objects' containers.
func (t *Trace) Images() (images []string) {
	var visit func(value any)
	visit = func(value any) {
		for _, item := range manifest.Get[[]any](value) {
			visit(item)
		}
		for key, child := range manifest.Get[manifest.Fields](value) {
			if key != "containers" && key != "initContainers" {
				visit(child)
				continue
			}
			for _, image := range manifest.Find[string](child, nil, "image") {
				images = append(images, image)
			}
		}
	}
	for _, o := range t.Objects {
		visit(o.Fields())
	}
	slices.Sort(images)
	return slices.Compact(images)
}
