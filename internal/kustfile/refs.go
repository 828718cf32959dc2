package kustfile

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/manifest"
)

// A Role is what a kustomization uses a path for.
type Role int

// The roles. The first three may name a folder or a git repository; the rest name a file.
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

// A Ref is one path or URL in a kustomization.
type Ref struct {
	Target string
	Role   Role
	Field  manifest.Path // give it to File.Pos for the line
}

// IsRemote reports whether the engine may fetch the target.
func (r Ref) IsRemote() bool {
	return IsHTTP(r.Target) || r.Role.MayBeKustomization() && IsRemote(r.Target)
}

// TriesFileFirst reports whether the engine reads a local file of that name, if there is one, although the name reads as a git URL.
// A local folder of such a name does not stop it from cloning.
func (r Ref) TriesFileFirst() bool { return r.Role != Component && !IsHTTP(r.Target) }

// Refs returns the paths and URLs that the file names, apart from those of Helm charts.
func (f *File) Refs() []Ref {
	var refs []Ref
	add := func(role Role, target string, field manifest.Path) {
		mayBeInline := role == Plugin || field[0].Key == "patchesStrategicMerge"
		if target != "" && (!mayBeInline || !IsInline(target)) {
			refs = append(refs, Ref{Target: target, Role: role, Field: field})
		}
	}
	addAll := func(role Role, targets []string, list manifest.Path) {
		for i, target := range targets {
			add(role, target, list.Item(i, nil))
		}
	}
	addSources := func(role Role, sources types.KvPairSources, generator manifest.Path) {
		for i, source := range sources.FileSources {
			add(role, SourcePath(source), generator.Key("files").Item(i, nil))
		}
		addAll(role, sources.EnvSources, generator.Key("envs"))
		add(role, sources.EnvSource, generator.Key("env"))
	}
	item := func(list string, i int) manifest.Path { return manifest.Keys(list).Item(i, nil) }

	addAll(Resource, f.Resources, manifest.Keys("resources"))
	addAll(Resource, f.Bases, manifest.Keys("bases")) //nolint:staticcheck // kustomize still reads it
	addAll(Component, f.Components, manifest.Keys("components"))
	addAll(Plugin, f.Generators, manifest.Keys("generators"))
	addAll(Plugin, f.Transformers, manifest.Keys("transformers"))
	addAll(Plugin, f.Validators, manifest.Keys("validators"))
	addAll(Configuration, f.Configurations, manifest.Keys("configurations"))
	addAll(Configuration, f.Crds, manifest.Keys("crds"))
	add(Configuration, f.OpenAPI["path"], manifest.Keys("openapi", "path"))
	for i, replacement := range f.Replacements {
		add(Configuration, replacement.Path, item("replacements", i))
	}
	for i, patch := range f.Patches {
		add(Patch, patch.Path, item("patches", i))
	}
	for i, patch := range f.PatchesJson6902 { //nolint:staticcheck // kustomize still reads it
		add(Patch, patch.Path, item("patchesJson6902", i))
	}
	for i, patch := range f.PatchesStrategicMerge { //nolint:staticcheck // kustomize still reads it
		add(Patch, string(patch), item("patchesStrategicMerge", i))
	}
	for i, generator := range f.ConfigMapGenerator {
		addSources(ConfigMapData, generator.KvPairSources, item("configMapGenerator", i))
	}
	for i, generator := range f.SecretGenerator {
		addSources(SecretData, generator.KvPairSources, item("secretGenerator", i))
	}
	return refs
}

// SourcePath returns the path in an entry of a generator's files, which is [KEY=]PATH.
func SourcePath(entry string) string { return entry[strings.Index(entry, "=")+1:] }

// InlinePlugins returns the generators, transformers and validators that are written out in the file.
func (f *File) InlinePlugins() []string {
	return slices.DeleteFunc(slices.Concat(f.Generators, f.Transformers, f.Validators), func(entry string) bool { return !IsInline(entry) })
}

// IsInline reports whether an entry that may be either is a document and not a path.
func IsInline(entry string) bool {
	if IsRemote(entry) { // the engine clones a URL even with a line break in it
		return false
	}
	entry = strings.TrimSpace(entry)
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") && strings.Contains(entry, ":")
}
