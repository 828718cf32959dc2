package kustfile

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A PluginConfig configures one generator, transformer or validator.
type PluginConfig struct {
	// Builtin is false for a program, which could read any file. Each of its strings then counts as a path.
	Builtin bool
	// Entries have paths that start from the kustomization's directory, wherever the configuration is written.
	Entries []Entry
	Chart   *Chart
}

// ReadPlugins reads a file of configurations. It skips what does not parse, since the build fails on that.
func ReadPlugins(name string, data []byte) (configs []PluginConfig) {
	text, _ := manifest.Text(name, data)
	var read func(document any, pos diag.Position)
	read = func(document any, pos diag.Position) {
		if strings.HasSuffix(manifest.Get[string](document, "kind"), "List") {
			for _, item := range manifest.Get[[]any](document, "items") {
				read(item, pos)
			}
		} else {
			configs = append(configs, readPlugin(document, pos))
		}
	}
	for _, chunk := range SplitLikeKustomize(name, text) {
		values, _ := chunk.Values()
		for _, value := range values {
			read(value.Data, value.Pos)
		}
	}
	return configs
}

func readPlugin(document any, pos diag.Position) PluginConfig {
	kind, version := manifest.Get[string](document, "kind"), manifest.Get[string](document, "apiVersion")
	config := PluginConfig{Builtin: version == "" || version == konfig.BuiltinPluginApiVersion ||
		strings.HasPrefix(version, "kustomize.config.k8s.io/")}
	var fields struct {
		Chart
		Target *types.Selector
	}
	text, err := yaml.Marshal(document)
	if err == nil && yaml.Unmarshal(text, &fields) == nil && kind == "HelmChartInflationGenerator" {
		return PluginConfig{Builtin: true, Chart: &fields.Chart, Entries: fields.remoteValues()}
	}
	manifest.Walk(document, nil, func(at manifest.Path, value any) bool {
		e := Entry{Role: Configuration, Field: at, Target: manifest.Get[string](value), Selector: fields.Target}
		e.Pos = func() diag.Position { return pos }
		keys := at.Keys()
		if e.Target == "" || len(keys) == 0 {
			return true
		}
		switch key := strings.ToLower(keys[len(keys)-1]); {
		case !config.Builtin:
		case key == "files":
			e.Role, e.Target = dataRole(kind), SourcePath(e.Target)
		case key == "envs" || key == "env":
			e.Role = dataRole(kind)
		case slices.Contains([]string{"patch", "patches", "jsonop"}, key):
			e.Role, e.Target, e.Text = Patch, "", e.Target
		case strings.HasPrefix(kind, "Patch") && (key == "path" || key == "paths"):
			e.Role = Patch
			e.allowInline(key == "paths")
		case !slices.Contains([]string{"path", "paths", "targetfilepath"}, key):
			return true
		}
		config.Entries = append(config.Entries, e)
		return true
	})
	return config
}

// A Reader returns the name and content of a file that a kustomization names, or nothing.
type Reader func(target string) (name string, data []byte)

// Read returns the content of an entry. Inline text has no name.
func (e Entry) Read(read Reader) (name string, data []byte) {
	if e.Target == "" {
		return "", []byte(e.Text)
	}
	return read(e.Target)
}

// AllPatches returns the file's own patches, and then those of the builtin transformers that it names.
func (f *File) AllPatches(read Reader) (patches []Entry) {
	patches = f.PatchEntries()
	for _, plugin := range f.Entries() {
		if plugin.Role != Plugin {
			continue
		}
		for _, config := range ReadPlugins(plugin.Read(read)) {
			for _, e := range config.Entries {
				if plugin.Target == "" {
					e.Pos = plugin.Pos
				}
				if e.Role == Patch {
					patches = append(patches, e)
				}
			}
		}
	}
	return patches
}

// SplitLikeKustomize cuts text at any line that starts with three dashes, which is not quite what YAML does.
// kustomize parses the first document of each piece, and no more.
func SplitLikeKustomize(name, text string) []manifest.Chunk {
	var chunks []manifest.Chunk
	for pos := (diag.Position{File: name, Line: 1}); ; {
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
