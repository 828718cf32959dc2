// Package provenance says which file and line set each field of a built object.
package provenance

import (
	"cmp"
	"context"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/realname"
	"kmt/internal/target"
)

// A Trace is a build together with where each object came from. The engine keeps no such record,
// so each document and patch is given a marker field on its way in, and the markers are read off the result.
type Trace struct {
	Objects []*Object
	// Kustomizations are those on this disk, the root first. Remote ones are not traced.
	Kustomizations []*Kustomization
	// Files holds what the build read, by the names that positions use.
	Files map[string][]byte
	// Matches are the entries that kustomize silently ignores if they match nothing.
	Matches  []MatchEntry
	Warnings []diag.Diagnostic
}

// AddFile adds the objects of a plain manifest.
func (t *Trace) AddFile(name string, data []byte, docs []manifest.Document) {
	t.Files[name] = data
	for _, doc := range docs {
		if doc.Object != nil {
			t.Objects = append(t.Objects, &Object{Object: doc.Object, Layers: []*Layer{{Kind: Definition, Chunk: doc.Chunk}}})
		}
	}
}

// An Object has the layers that made it, in the order applied. The first is
// its definition, unless that came from Helm, a plugin or a remote base.
type Object struct {
	*manifest.Object
	Layers         []*Layer
	Kustomizations []*Kustomization // of its build; none for a plain file

	merges []Merge
	// These index large nodes of the layers.
	keys    memo.Map[*yaml.Node, map[string][]*yaml.Node]
	sources memo.Map[*yaml.Node, map[string]*yaml.Node]
}

// Fields returns the built object.
func (o *Object) Fields() manifest.Fields { return o.Object.Object }

// Origin returns the layer that defines the object, or nil.
func (o *Object) Origin() *Layer {
	if len(o.Layers) > 0 && o.Layers[0].Kind <= Generator {
		return o.Layers[0]
	}
	return nil
}

// A Kustomization is one use of a kustomization file in a build.
type Kustomization struct {
	*kustfile.File
	Parent *Kustomization
}

// A LayerKind is the way in which a layer acts.
type LayerKind int

// The kinds of layer.
const (
	Definition LayerKind = iota
	Generator
	MergePatch
	JSONPatch
)

// A Layer is one document, generator or patch.
type Layer struct {
	Kind  LayerKind
	In    *Kustomization
	Field manifest.Path // the entry in that kustomization
	Chunk manifest.Chunk

	item    int  // the place in a List, from 1
	oneLine bool // the text is a quoted string, whose lines are not the file's
	root    *yaml.Node
}

// Node returns the layer's YAML: an object, a generator's entry or a list of operations.
func (l *Layer) Node() *yaml.Node {
	if l.root == nil {
		l.root = l.Chunk.Node()
		if l.Kind == Generator {
			l.root, _ = manifest.Follow(l.root, l.Field)
		} else if l.item > 0 {
			l.root = listed(l.root)[l.item-1]
		}
	}
	return l.root
}

// Pos returns the place in its file of a node below l.Node.
func (l *Layer) Pos(node *yaml.Node) diag.Position {
	if l.oneLine {
		return l.Chunk.Pos
	}
	return l.Chunk.PosOf(node)
}

// A Tracer makes traced builds, several at once if asked.
type Tracer struct {
	builder *kustomize.Builder
	probes  memo.Map[probe, bool]
}

// NewTracer returns a Tracer that builds with b.
func NewTracer(b *kustomize.Builder) *Tracer { return &Tracer{builder: b} }

// Trace renders a target. Its objects and its errors are those of an ordinary build.
func (tr *Tracer) Trace(ctx context.Context, t target.Target) (*Trace, error) {
	marks, marked := newMarker(t), t
	marked.FS, marked.Hooks = marks, append(slices.Clone(t.Hooks), marks.hook)
	result, err := marked.Render(ctx, tr.builder)
	if err != nil {
		marks = newMarker(t)
		result, err = t.Render(ctx, tr.builder)
		if err != nil {
			return nil, err
		}
		result.Warnings = append(result.Warnings,
			t.Pos.Warningf("untraced", "cannot be traced to its sources, so its patches and images are not checked"))
	}
	objects, err := result.Objects()
	if err != nil {
		return nil, err
	}
	// The marker has its own warnings for the files that it renamed.
	renamed := func(d diag.Diagnostic) bool { return strings.Contains(d.Pos.File, markPrefix) }
	trace := &Trace{Kustomizations: marks.kustomizations, Files: marks.files}
	trace.Warnings = slices.Concat(marks.warnings, slices.DeleteFunc(result.Warnings, renamed))
	for _, o := range objects {
		trace.Objects = append(trace.Objects, &Object{
			Object: o, Layers: marks.collect(o), Kustomizations: marks.kustomizations,
		})
	}
	for _, o := range trace.Objects {
		if o.Origin() == nil {
			o.Layers = slices.Concat(marks.generatorOf(o.Object), o.Layers)
		}
	}
	trace.Matches = tr.matches(ctx, t, trace)
	return trace, nil
}

// generatorOf finds a generated object's generator by its name. A patch that sets the annotations wipes their marker.
func (m *marker) generatorOf(o *manifest.Object) (found []*Layer) {
	stem, generated := realname.Generated(o)
	longest := ""
	for _, layer := range m.layers {
		if !generated || layer.Kind != Generator || !strings.EqualFold(layer.Field[0].Key, o.GetKind()+"Generator") {
			continue
		}
		if name := manifest.Scalar(layer.Node(), "name"); len(name) >= len(longest) && strings.Contains(stem, name) {
			found, longest = []*Layer{layer}, name
		}
	}
	return found
}

// collect takes the markers off an object, and returns their layers.
func (m *marker) collect(o *manifest.Object) []*Layer {
	var generators, others []int
	take := func(fields manifest.Fields, into *[]int) {
		for key := range fields {
			if id, ok := m.layerID(key); ok {
				*into = append(*into, id)
				delete(fields, key)
			}
		}
	}
	take(o.Object, &others)
	metadata := manifest.Get[manifest.Fields](o.Object, "metadata")
	annotations := manifest.Get[manifest.Fields](metadata, "annotations")
	take(annotations, &generators)
	if generators != nil && len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	// Files are read in the order applied. Generators are met from the top down, but components run last.
	slices.Sort(others)
	slices.SortFunc(generators, func(a, b int) int {
		rank := func(id int) int {
			if m.layers[id].In.isComponent() {
				return id
			}
			return -id
		}
		return cmp.Compare(rank(a), rank(b))
	})
	var layers []*Layer
	for _, id := range slices.Concat(generators, others) {
		layers = append(layers, m.layers[id])
	}
	return layers
}

func (k *Kustomization) isComponent() bool { return strings.EqualFold(k.Kind, "Component") }

// Reaches reports whether k's transformers act on the objects that other defines.
func (k *Kustomization) Reaches(other *Kustomization) bool {
	for k.isComponent() && k.Parent != nil {
		k = k.Parent
	}
	for ; other != nil; other = other.Parent {
		if other.Path == k.Path {
			return true
		}
	}
	return false
}
