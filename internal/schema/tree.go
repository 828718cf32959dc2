package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"kmt/internal/crd"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A Tree is what the files of one build say of custom kinds. Adding a file twice changes nothing.
type Tree struct {
	// HasOpaqueInputs says that some objects or patches come from where kmt cannot read them first: Helm, a
	// plugin or a URL.
	HasOpaqueInputs bool
	// IsUnwatched says that krusty does the build, so that no object is seen midway.
	IsUnwatched bool

	given   *Set
	own     *Set // from the openapi and crds fields
	schemas map[string]bool
	objects []*manifest.Object
	patches []Patch
	crds    []lazyCRDs
	midway  map[GVK][]*manifest.Object
}

// lazyCRDs is a text that may hold CRDs. They are large, and most are never needed.
type lazyCRDs struct {
	text    string
	objects func() []*manifest.Object
}

// NewTree returns an empty Tree for a build with s.
func (s *Set) NewTree() *Tree {
	return &Tree{given: s, own: New(s.base), schemas: map[string]bool{}, midway: map[GVK][]*manifest.Object{}}
}

// AddSchema adds a file that a kustomization names as a schema, and reports whether it is one.
func (t *Tree) AddSchema(file string, data []byte) (found bool, err error) {
	if t.schemas[string(data)] {
		return true, nil
	}
	more := New(t.given.base)
	found, err = more.Add(file, data)
	if err != nil || len(more.shapes)+len(more.rules) == 0 && (!found || len(more.config) > 0) {
		return false, err
	}
	t.own, t.schemas[string(data)] = t.own.with(more), true
	return true, nil
}

var apiGroup = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?([\w.-]+)/`)

// AddResources adds a file of objects. What does not parse is for kustomize to report.
func (t *Tree) AddResources(file string, data []byte) {
	text, _ := manifest.Text(file, data)
	for _, chunk := range manifest.Split(file, text) {
		objects := sync.OnceValue(func() []*manifest.Object {
			docs, _ := chunk.Documents()
			return manifest.Objects(docs)
		})
		if t.given.Auto && strings.Contains(chunk.Text, kinds.CRD.Kind) {
			t.crds = append(t.crds, lazyCRDs{text: chunk.Text, objects: objects})
		}
		if slices.ContainsFunc(apiGroup.FindAllStringSubmatch(chunk.Text, -1), func(m []string) bool {
			return !isBuiltin(m[1])
		}) {
			t.AddObjects(objects()...)
		}
	}
}

// AddObjects adds objects that the build holds.
func (t *Tree) AddObjects(objects ...*manifest.Object) {
	for _, o := range objects {
		if !isBuiltin(o.GroupVersionKind().Group) {
			t.objects = append(t.objects, o)
		}
	}
}

// AddMidway adds an object of a kind, or a patch to one, as it came to a merge.
func (t *Tree) AddMidway(gvk GVK, o *manifest.Object) { t.midway[gvk] = append(t.midway[gvk], o) }

// AddPatches adds patches that the build applies.
func (t *Tree) AddPatches(patches ...Patch) { t.patches = append(t.patches, patches...) }

// writtenFor returns the patches that may reach a kind, and then its objects.
func (t *Tree) writtenFor(gvk GVK) (written []*manifest.Object) {
	for _, patch := range t.patches {
		if patch.mayReach(gvk) {
			written = append(written, patch.Object)
		}
	}
	for _, o := range t.objects {
		if o.GroupVersionKind() == gvk {
			written = append(written, o)
		}
	}
	return written
}

// present returns the custom kinds that have objects in the build.
func (t *Tree) present() []GVK {
	var gvks []GVK
	for _, o := range t.objects {
		gvks = append(gvks, o.GroupVersionKind())
	}
	slices.SortFunc(gvks, compareGVKs)
	return slices.Compact(gvks)
}

// set returns all that is known for the build, and warns of the CRDs in it that cannot be used.
func (t *Tree) set(present []GVK) (set *Set, warnings []diag.Diagnostic) {
	found := New(t.given.base)
	for _, lazy := range t.crds {
		if !slices.ContainsFunc(present, func(gvk GVK) bool {
			return strings.Contains(lazy.text, gvk.Group) && strings.Contains(lazy.text, gvk.Kind)
		}) {
			continue
		}
		for _, o := range lazy.objects() {
			if o.Is(kinds.CRD) && definesAny(o, present) {
				if err := found.addCRD(o); err != nil {
					warnings = append(warnings, diag.Of(err).Pos.Warningf(diag.Schema, "%s; --schema auto skips this CRD",
						diag.Of(err).Message))
				}
			}
		}
	}
	for gvk := range t.given.shapes {
		delete(found.shapes, gvk) // what was asked for by name wins
	}
	return t.given.with(found).with(t.own), warnings
}

// definesAny reports whether a CRD defines the kind of one of gvks.
func definesAny(o *manifest.Object, gvks []GVK) bool {
	kind := crd.Read(o).Kind
	return slices.ContainsFunc(gvks, func(gvk GVK) bool { return gvk.GroupKind() == kind })
}
