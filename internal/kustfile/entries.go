package kustfile

import (
	"iter"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Role is what a kustomization uses an entry for.
type Role int

// The roles. The first three may name a directory or a git repository; the rest name a file.
const (
	Resource Role = iota
	Component
	Plugin
	Patch
	ConfigMapData
	SecretData
	Configuration
)

// MayBeKustomization reports whether a path in this role can lead to another kustomization.
func (r Role) MayBeKustomization() bool { return r <= Plugin }

// IsData reports whether a file in this role is copied by a generator, and never parsed.
func (r Role) IsData() bool { return r == ConfigMapData || r == SecretData }

// An Entry is one path, URL or inline document in a kustomization, or in a plugin's configuration.
type Entry struct {
	Role  Role
	Field manifest.Path
	// Target is a path or URL. Text is a patch or a plugin's configuration that is written inline.
	Target, Text string
	Selector     *types.Selector // the target of a patch, if it has one
	// Pos finds the entry's line, which is slow.
	Pos func() diag.Position
}

// IsRemote reports whether kustomize may fetch the target.
func (e Entry) IsRemote() bool {
	return IsHTTP(e.Target) || e.Role.MayBeKustomization() && IsRemote(e.Target)
}

// TriesFileFirst reports whether a local file wins over the git URL that its name reads as. A directory never does.
func (e Entry) TriesFileFirst() bool { return e.Role != Component && !IsHTTP(e.Target) }

// Entries returns all that the file names or holds inline, but for Helm charts. Patches are in the order applied.
//
//nolint:staticcheck // kustomize still reads the deprecated fields
func (f *File) Entries() []Entry {
	var entries []Entry
	add := func(role Role, field manifest.Path, target string) *Entry {
		pos := func() diag.Position { return f.Pos(field) }
		entries = append(entries, Entry{Role: role, Field: field, Target: target, Pos: pos})
		return &entries[len(entries)-1]
	}
	item := func(list string, i int) manifest.Path { return manifest.Keys(list).Item(i, nil) }
	addAll := func(role Role, list string, targets []string) {
		for i, target := range targets {
			add(role, item(list, i), target).allowInline(role == Plugin)
		}
	}
	addPatches := func(list string, patches []types.Patch) {
		for i, patch := range patches {
			e := add(Patch, item(list, i), patch.Path)
			e.Text, e.Selector = patch.Patch, patch.Target
		}
	}

	addAll(Resource, "resources", f.Resources)
	addAll(Resource, "bases", f.Bases)
	addAll(Component, "components", f.Components)
	addAll(Plugin, "generators", f.Generators)
	addAll(Plugin, "transformers", f.Transformers)
	addAll(Plugin, "validators", f.Validators)
	addAll(Configuration, "configurations", f.Configurations)
	addAll(Configuration, "crds", f.Crds)
	add(Configuration, manifest.Keys("openapi", "path"), f.OpenAPI["path"])
	for i, replacement := range f.Replacements {
		add(Configuration, item("replacements", i), replacement.Path)
	}
	for i, patch := range f.PatchesStrategicMerge {
		add(Patch, item("patchesStrategicMerge", i), string(patch)).allowInline(true)
	}
	addPatches("patches", f.Patches)
	addPatches("patchesJson6902", f.PatchesJson6902)
	for field, generator := range f.GeneratorEntries() {
		role := dataRole(generator.Kind)
		for i, source := range generator.FileSources {
			add(role, field.Key("files").Item(i, nil), SourcePath(source))
		}
		for i, source := range generator.EnvSources {
			add(role, field.Key("envs").Item(i, nil), source)
		}
		add(role, field.Key("env"), generator.EnvSource)
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Target == "" && e.Text == "" })
}

// allowInline takes the target for a document, if it may be one and looks like one.
func (e *Entry) allowInline(allowed bool) {
	text := strings.TrimSpace(e.Target)
	looksInline := strings.Contains(text, "\n") || strings.HasPrefix(text, "{") && strings.Contains(text, ":")
	if allowed && looksInline && !IsRemote(e.Target) { // kustomize clones a URL even with a line break in it
		e.Target, e.Text = "", e.Target
	}
}

// Refs returns the entries that are paths or URLs.
func (f *File) Refs() []Entry {
	return slices.DeleteFunc(f.Entries(), func(e Entry) bool { return e.Target == "" })
}

// ComputesValues reports whether the build can have a value, outside metadata, that no file has as it is.
//
//nolint:staticcheck // kustomize still reads the deprecated fields
func (f *File) ComputesValues() bool {
	return len(f.PatchEntries())+len(f.Replacements)+len(f.Transformers)+len(f.Generators)+len(f.Charts())+
		len(f.Configurations)+len(f.Crds)+len(f.Vars) > 0 ||
		slices.ContainsFunc(f.Labels, func(l types.Label) bool { return len(l.FieldSpecs) > 0 })
}

// PatchEntries returns the file's own patches, in the order applied.
func (f *File) PatchEntries() []Entry {
	return slices.DeleteFunc(f.Entries(), func(e Entry) bool { return e.Role != Patch })
}

// A Generator is an item of configMapGenerator or secretGenerator. Editing its arguments edits the file.
type Generator struct {
	Kind string
	*types.GeneratorArgs
}

// GeneratorEntries yields the ConfigMap and Secret generators, each with its field.
func (f *File) GeneratorEntries() iter.Seq2[manifest.Path, Generator] {
	return func(yield func(manifest.Path, Generator) bool) {
		for i := range f.ConfigMapGenerator {
			generator := Generator{"ConfigMap", &f.ConfigMapGenerator[i].GeneratorArgs}
			if !yield(manifest.Keys("configMapGenerator").Item(i, nil), generator) {
				return
			}
		}
		for i := range f.SecretGenerator {
			generator := Generator{"Secret", &f.SecretGenerator[i].GeneratorArgs}
			if !yield(manifest.Keys("secretGenerator").Item(i, nil), generator) {
				return
			}
		}
	}
}

func dataRole(kind string) Role {
	if strings.HasPrefix(kind, "Secret") {
		return SecretData
	}
	return ConfigMapData
}

// SourcePath returns the path in an entry of a generator's files, which is [KEY=]PATH.
func SourcePath(entry string) string { return entry[strings.Index(entry, "=")+1:] }
