// Package history is what the pipeline records of a build: each object as it was after each step that changed it.
// It knows no lines. Package provenance works those out, for the few fields that anyone asks about.
package history

import (
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kmt/internal/manifest"
)

// A Kind is the way in which a step acts.
type Kind string

// The kinds of step. Their values are part of the JSON of kmt why.
const (
	Resource    Kind = "resource"
	Generator   Kind = "generator"
	Chart       Kind = "chart"
	MergePatch  Kind = "mergePatch"
	JSONPatch   Kind = "jsonPatch"
	Namespace   Kind = "namespace"
	Prefix      Kind = "namePrefix"
	Suffix      Kind = "nameSuffix"
	Labels      Kind = "labels"
	Annotations Kind = "annotations"
	Replicas    Kind = "replicas"
	Image       Kind = "image"
	Replacement Kind = "replacement"
	ValueAdd    Kind = "valueAdd"
	Hash        Kind = "hash"
	Reference   Kind = "reference"
	Var         Kind = "var"
	Metadata    Kind = "buildMetadata"
	// Substitution is Flux's filling in of variables, after the build.
	Substitution Kind = "substitution"
	// PostRenderer is one of a HelmRelease.
	PostRenderer Kind = "postRenderer"
	// Template is an ApplicationSet's making of an Application.
	Template Kind = "template"
	// Tracking is Argo CD's marking of an object as an app's.
	Tracking Kind = "tracking"
	// Output is kustomize's last tidying of annotations, which makes strings of them.
	Output Kind = "output"
	// LocalConfig leaves an object out of the output, as its annotation asks.
	LocalConfig Kind = "localConfig"
	// Unknown stands for all that a build without history did.
	Unknown Kind = "unknown"
)

// IsPatch reports whether the kind is one of the two kinds of patch.
func (k Kind) IsPatch() bool { return k == MergePatch || k == JSONPatch }

// A File is one that a build read.
type File struct {
	Path string // absolute
	URL  string // set if the file is remote; it may hold credentials
	Data []byte
}

// An Entry is the place that asks for a step.
type Entry struct {
	In *File // the kustomization, or nil for the definition of an app
	// Plugin is set if the entry is in a builtin plugin's configuration, which is itself a built object.
	Plugin Versions
	Field  manifest.Path // in Plugin, or else in what In stands for
}

// Key returns the entry below e at some keys.
func (e Entry) Key(keys ...string) Entry {
	e.Field = e.Field.Key(keys...)
	return e
}

// Item returns the entry below e at an index.
func (e Entry) Item(index int) Entry {
	e.Field = e.Field.Item(index, nil)
	return e
}

// A Step is one thing that a build did: reading an object, applying a patch, or running a generator or transformer.
type Step struct {
	Kind Kind
	Entry
	// File holds the object, patch or replacement. If it is nil, that is written at the entry.
	File *File
	// Document counts the objects, merge patches or replacements before this one in its text.
	Document int
	// Envs are the env files of a generator.
	Envs []*File
	// Image is the setting of an images entry.
	Image *types.Image
	// Sources are where a replacement, a var or a reference got its values.
	Sources []Source
}

// A Source is a field of another object, as it was when a step read it.
type Source struct {
	Versions Versions
	Field    manifest.Path // nil if it is not known
	// Var and Entry are the name and the definition of a var.
	Var   string
	Entry Entry
}

// A Match is one run of an entry that chooses its objects: a patch, an item of images or replicas, or one target of a
// replacement. kustomize says nothing if it matches none, or changes none.
type Match struct {
	Entry
	Step *Step
	// Target is nil for images, replicas, and a patch that names its object itself.
	Target *types.Selector
	// Index is the place of a replacement's target among the others.
	Index   int
	Matched bool
	// Objects are those that a target which matched nothing had to choose from.
	Objects []resid.ResId
}

// A Build is the history of a whole build.
type Build struct {
	// Objects are in the order of the output.
	Objects []Versions
	// Removed are those that are not in it. The last version of each is empty.
	Removed []Versions
	Matches []Match
}
