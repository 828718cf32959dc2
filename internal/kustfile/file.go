// Package kustfile reads a kustomization file: what it includes, and on which line.
package kustfile

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A File is a kustomization as written: deprecated fields have not been folded into their successors.
type File struct {
	types.Kustomization
	Path, Name string // absolute, and for messages
	Chunk      manifest.Chunk
	IsRoot     bool // tells a hook that the build starts here
	Edits      Edits
	root       func() *yaml.Node
}

func newFile(path, name string, chunk manifest.Chunk) *File {
	return &File{Path: path, Name: name, Chunk: chunk, root: sync.OnceValue(chunk.Node)}
}

// IsKustomization reports whether path has a name that kustomize looks for.
func IsKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// Find returns the path of the kustomization file in dir.
func Find(dir string) (path string, found bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path = filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, true
		}
	}
	return "", false
}

// Parse reads a kustomization with kustomize's own decoder, so the two agree on what it includes.
func Parse(path, name string, data []byte) (*File, error) {
	f := newFile(path, name, manifest.Whole(name, data))
	if err := f.Unmarshal(data); err != nil {
		return nil, diag.Position{File: name}.Errorf("%w", err)
	}
	return f, nil
}

// Read returns the kustomization in dir, or nil if there is none that parses. Its Path is as relative as dir is.
func Read(dir string) *File {
	path, found := Find(dir)
	if !found {
		return nil
	}
	data, _ := manifest.ReadRegular(path) // a build reports both errors
	file, _ := Parse(path, path, data)
	return file
}

// Dir returns the directory that the file's relative paths start from.
func (f *File) Dir() string { return filepath.Dir(f.Path) }

// Join returns the path of one of the file's entries.
func (f *File) Join(target string) string {
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(f.Dir(), target)
}

// Resolve is Join with any links on this disk followed, as they are in the paths that kustomize reads.
func (f *File) Resolve(target string) string {
	linked, _ := filepath.EvalSymlinks(f.Join(target))
	return cmp.Or(linked, f.Join(target))
}

// Root returns the file's YAML, which knows its lines.
func (f *File) Root() *yaml.Node { return f.root() }

// Pos returns the line of the field at path, or of as much of the path as is written.
func (f *File) Pos(path manifest.Path) diag.Position {
	if from := f.Edits.From(path); from != nil {
		return f.Edits.Pos(from)
	}
	path = f.Edits.InFile(path)
	// kustomize matches keys without regard to case.
	if root := f.root(); len(path) > 0 {
		for i := 0; i < len(root.Content); i += 2 {
			if key := root.Content[i].Value; strings.EqualFold(key, path[0].Key) {
				path = append(manifest.Keys(key), path[1:]...)
			}
		}
	}
	node, _ := manifest.Follow(f.root(), path)
	return f.Chunk.PosOf(node)
}

// Deprecations returns kustomize's warnings of deprecated fields, each at its line.
func (f *File) Deprecations() (warnings []diag.Diagnostic) {
	for _, text := range *f.CheckDeprecatedFields() {
		// Each reads: # Warning: 'FIELD' is deprecated. Please use 'OTHER' instead.
		if parts := strings.Split(text, "'"); len(parts) > 3 && !f.isEditedIn(parts[1]) {
			warning := f.Pos(manifest.Keys(parts[1])).Warningf("deprecated-field", "%s is deprecated; use %s", parts[1],
				parts[3])
			warning.Severity = diag.Deprecation
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// JSON returns the kustomization, with any edits, as the engine can read it.
func (f *File) JSON() ([]byte, error) {
	// The engine takes "resources: []" but not a file with no fields, so an empty list must not be left out.
	type withResources struct {
		types.Kustomization
		Resources []string `json:"resources,omitzero"`
	}
	k := withResources{f.Kustomization, f.Resources}
	if k.Resources == nil && f.CheckEmpty() == nil {
		k.Resources = []string{}
	}
	return json.Marshal(k)
}
