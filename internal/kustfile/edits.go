package kustfile

import (
	"encoding/json"
	"slices"

	"sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// Edits are the fields that a controller has set in a kustomization, from the definition of an app.
type Edits struct {
	// Pos returns the line of a field of that definition.
	Pos  func(manifest.Path) diag.Position
	from map[string]manifest.Path
}

// Add records that a field, or an item of one, comes from a field of the definition.
func (e *Edits) Add(field, from manifest.Path) {
	if e.from == nil {
		e.from = map[string]manifest.Path{}
	}
	e.from[field.String()] = from
}

// From returns the field of the definition that a field of the kustomization comes from, or nil.
func (e *Edits) From(field manifest.Path) manifest.Path {
	for n := min(len(field), 2); n > 0 && e.from != nil; n-- {
		if from := e.from[field[:n].String()]; from != nil {
			return slices.Concat(from, field[n:])
		}
	}
	return nil
}

// Written returns a field under the name that it has at its line, which may be in the definition.
func (f *File) Written(field manifest.Path) manifest.Path {
	if from := f.Edits.From(field); from != nil {
		return from
	}
	return field
}

// ParseLeniently is Parse, but passes over unknown fields.
func ParseLeniently(path, name string, data []byte) (*File, error) {
	f := newFile(path, name, manifest.Whole(name, data))
	if err := yaml.Unmarshal(data, &f.Kustomization); err != nil {
		return nil, diag.Position{File: name}.Errorf("%w", err)
	}
	return f, nil
}

// Generated returns a kustomization that is in no file. Messages name its directory.
func Generated(path, directory string, resources []string) *File {
	f := newFile(path, directory, manifest.Chunk{Pos: diag.Position{File: directory}})
	f.Resources = append([]string{}, resources...)
	return f
}

// Clone returns a copy that can be edited.
func (f *File) Clone() (*File, error) {
	data, err := f.JSON()
	if err != nil {
		return nil, err
	}
	clone := newFile(f.Path, f.Name, f.Chunk)
	clone.Edits = f.Edits
	return clone, json.Unmarshal(data, &clone.Kustomization)
}
