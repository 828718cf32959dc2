package build

import (
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// A patchReader gathers the strategic-merge patches of one kustomization.
type patchReader struct {
	read    func(target string) (name string, data []byte)
	patches []schema.Patch
}

// A place says where some inline text stands. Finding a line is slow, so it is put off.
type place func() manifest.Position

// mergePatches returns a kustomization's strategic-merge patches. read gives a file's name and content.
func mergePatches(file *kustfile.File, read func(target string) (string, []byte)) []schema.Patch {
	r := &patchReader{read: read}
	item := func(field string, i int) place {
		return func() manifest.Position { return file.Pos(manifest.Keys(field).Item(i, nil)) }
	}
	for i, entry := range file.PatchesStrategicMerge { //nolint:staticcheck // kustomize still reads it
		r.patches = append(r.patches, r.documents(entryAsPatch(string(entry)), item("patchesStrategicMerge", i))...)
	}
	for i, patch := range file.Patches {
		r.patches = append(r.patches, r.documents(patch, item("patches", i))...)
	}
	for i, entry := range file.Transformers {
		for _, config := range r.documents(entryAsPatch(entry), item("transformers", i)) {
			r.addTransformer(config.Object)
		}
	}
	return r.patches
}

// entryAsPatch reads an entry that may be either a path or a document.
func entryAsPatch(entry string) types.Patch {
	if kustfile.IsInline(entry) {
		return types.Patch{Patch: entry}
	}
	return types.Patch{Path: entry}
}

// documents returns the mappings in an entry's file or inline text.
func (r *patchReader) documents(entry types.Patch, inline place) []schema.Patch {
	if entry.Path != "" {
		name, data := r.read(entry.Path)
		return schema.ParsePatches(name, data, entry.Target)
	}
	documents := schema.ParsePatches("", []byte(entry.Patch), entry.Target)
	for _, document := range documents {
		document.Pos = inline()
	}
	return documents
}

// addTransformer adds the patches of one of kustomize's own patch transformers, and passes over any other.
func (r *patchReader) addTransformer(config *manifest.Object) {
	var fields struct {
		Path, Patch, Patches string
		Paths                []string
		Target               *types.Selector
	}
	text, err := config.MarshalJSON()
	if err != nil || config.GetAPIVersion() != konfig.BuiltinPluginApiVersion || yaml.Unmarshal(text, &fields) != nil {
		return // the engine reports what is broken
	}
	var entries []types.Patch
	switch config.GetKind() {
	case "PatchTransformer":
		entries = []types.Patch{{Path: fields.Path, Patch: fields.Patch, Target: fields.Target}}
	case "PatchStrategicMergeTransformer":
		entries = []types.Patch{{Patch: fields.Patches}}
		for _, entry := range fields.Paths {
			entries = append(entries, entryAsPatch(entry))
		}
	}
	for _, entry := range entries {
		r.patches = append(r.patches, r.documents(entry, func() manifest.Position { return config.Pos })...)
	}
}
