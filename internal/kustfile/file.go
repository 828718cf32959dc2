// Package kustfile reads a kustomization file: what it includes, and on which line.
package kustfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/manifest"
)

// A File is a kustomization as written: deprecated fields have not been folded into their successors.
type File struct {
	types.Kustomization
	Path  string
	chunk manifest.Chunk
	root  func() *yaml.Node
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
func Parse(path string, data []byte) (*File, error) {
	text, err := manifest.Text(path, data)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, chunk: manifest.Chunk{Text: text, Pos: manifest.Position{File: path, Line: 1}}}
	f.root = sync.OnceValue(f.chunk.Node)
	if err := f.Unmarshal(data); err != nil {
		return nil, &manifest.Error{Pos: manifest.Position{File: path}, Err: err}
	}
	return f, nil
}

// Dir returns the folder that the file's relative paths start from.
func (f *File) Dir() string { return filepath.Dir(f.Path) }

// Pos returns the line of the field at path, or of as much of the path as is written.
func (f *File) Pos(path manifest.Path) manifest.Position {
	// kustomize matches keys without regard to case.
	if root := f.root(); len(path) > 0 {
		for i := 0; i < len(root.Content); i += 2 {
			if key := root.Content[i].Value; strings.EqualFold(key, path[0].Key) {
				path = append(manifest.Keys(key), path[1:]...)
			}
		}
	}
	node, _ := manifest.Follow(f.root(), path)
	return f.chunk.PosOf(node)
}

// DeprecatedFields returns the names of the fields that the engine warns of.
func (f *File) DeprecatedFields() []string {
	var fields []string
	for _, warning := range *f.CheckDeprecatedFields() {
		// Each reads: # Warning: 'FIELD' is deprecated.
		if parts := strings.Split(warning, "'"); len(parts) > 1 {
			fields = append(fields, parts[1])
		}
	}
	return fields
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
