package build

import (
	"cmp"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// A Trace is a build together with where each object came from. The engine keeps no such record,
// so each document and patch is given a marker field on its way in, and the markers are read off the result.
type Trace struct {
	Dir     string
	Objects []Traced
	// Kustomizations are those on this disk, the root first. Remote ones are not traced.
	Kustomizations []*Kustomization
	// Files holds what the build read, by the names that positions use.
	Files map[string][]byte
	// Aims are the entries that kustomize passes over in silence if they match nothing.
	Aims     []Aim
	Warnings []string
}

// A Traced object has the layers that made it, in the order applied. The first is
// its definition, unless that came from Helm, a plugin or a remote base.
type Traced struct {
	*manifest.Object
	Layers []*Layer
}

// A Kustomization is one use of a kustomization file in a build.
type Kustomization struct {
	*kustfile.File
	Parent *Kustomization
	Chunk  manifest.Chunk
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
func (l *Layer) Pos(node *yaml.Node) manifest.Position {
	if l.oneLine {
		return l.Chunk.Pos
	}
	return l.Chunk.PosOf(node)
}

// A Tracer makes traced builds, several at once if asked.
type Tracer struct {
	Options Options
	// Run is Run or RunAmong.
	Run func(dir string, opts Options) (*Result, error)

	probes memo.Map[probe, bool]
}

// Trace builds dir. Its objects and its errors are those of an ordinary build.
func (t *Tracer) Trace(dir string) (*Trace, error) {
	marks := newMarker(dir, t.Options)
	result, err := t.Run(dir, marks.options())
	if err != nil {
		marks = newMarker(dir, t.Options)
		if result, err = t.Run(dir, t.Options); err != nil {
			return nil, err
		}
		result.Warnings = append(result.Warnings, dir+" cannot be traced to its sources, so its patches and images are not checked")
	}
	// A trace shows what such a patch has really lost, if anything.
	result.Warnings = slices.DeleteFunc(result.Warnings, func(warning string) bool { return strings.Contains(warning, ": this patch replaces ") })
	objects, err := result.Objects()
	if err != nil {
		return nil, err
	}
	trace := &Trace{Dir: dir, Kustomizations: marks.kustomizations, Files: marks.files, Warnings: result.Warnings}
	for _, o := range objects {
		trace.Objects = append(trace.Objects, Traced{Object: o, Layers: marks.collect(o)})
	}
	trace.Aims = t.aims(trace)
	return trace, nil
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
	if take(annotations, &generators); generators != nil && len(annotations) == 0 {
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
