package build

import (
	"errors"
	"strings"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// pieces cuts text as the engine does, which is not quite as YAML does: at any line that starts with
// three dashes. The engine parses the first document of each piece, and no more.
func pieces(name, text string) []manifest.Chunk {
	var chunks []manifest.Chunk
	for pos := (manifest.Position{File: name, Line: 1}); ; {
		before, after, _ := strings.Cut(text, "\n---")
		_, rest, found := strings.Cut(after, "\n")
		if !found {
			return append(chunks, manifest.Chunk{Text: text, Pos: pos})
		}
		chunks = append(chunks, manifest.Chunk{Text: text[:len(before)+1], Pos: pos})
		pos.Line += strings.Count(before, "\n") + 2
		text = rest
	}
}

// checkLimits refuses a file that would take the engine too long, or too much memory, to parse.
func checkLimits(name string, data []byte) error {
	text, err := manifest.Text(name, data)
	if err != nil {
		return err
	}
	chunks := pieces(name, text)
	if err := manifest.CheckLimits(chunks...); err != nil || len(chunks) == 1 {
		return err
	}
	// A kustomization or JSON patch is parsed uncut, so its first document may run past a false separator.
	if after := text[len(chunks[0].Text)+len("---"):]; !strings.ContainsAny(after[:1], " \t\r\n") {
		return manifest.CheckLimits(manifest.Chunk{Text: text, Pos: chunks[0].Pos})
	}
	return nil
}

// checkInline applies the limits to YAML that is written inside a string.
func checkInline(text string, pos func() manifest.Position) error {
	if refusal, ok := errors.AsType[*manifest.Error](checkLimits("", []byte(text))); ok {
		return pos().Errorf("inline YAML: %w", refusal.Err)
	}
	return nil
}

// An inline is a patch, or a plugin's configuration, that may be written out in a kustomization.
type inline struct {
	text     string
	field    manifest.Path
	isPlugin bool
}

//nolint:staticcheck // kustomize still reads the deprecated fields
func inlines(file *kustfile.File) (found []inline) {
	add := func(list string, i int, text string, isPlugin bool) {
		found = append(found, inline{text, manifest.Keys(list).Item(i, nil), isPlugin})
	}
	for i, patch := range file.Patches {
		add("patches", i, patch.Patch, false)
	}
	for i, patch := range file.PatchesJson6902 {
		add("patchesJson6902", i, patch.Patch, false)
	}
	for i, patch := range file.PatchesStrategicMerge {
		add("patchesStrategicMerge", i, string(patch), false)
	}
	for i, config := range file.Generators {
		add("generators", i, config, true)
	}
	for i, config := range file.Transformers {
		add("transformers", i, config, true)
	}
	for i, config := range file.Validators {
		add("validators", i, config, true)
	}
	return found
}
