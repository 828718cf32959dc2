package kustfile

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// Edits are the fields that a controller has set in a kustomization, from the definition of an app.
type Edits struct {
	// Pos returns the line of a field of that definition.
	Pos  func(manifest.Path) diag.Position
	from map[string]manifest.Path
	// moved has the place in the file of each of its own entries that an edit has put elsewhere.
	moved map[string]manifest.Path
}

// Add records that a field, or an item of one, comes from a field of the definition.
func (e *Edits) Add(field, from manifest.Path) {
	if e.from == nil {
		e.from = map[string]manifest.Path{}
	}
	e.from[field.String()] = from
}

// Move records that an item of a list is the one that the file has at another place.
func (e *Edits) Move(item, written manifest.Path) {
	if e.moved == nil {
		e.moved = map[string]manifest.Path{}
	}
	e.moved[item.String()] = written
}

// From returns the field of the definition that a field of the kustomization comes from, or nil.
func (e *Edits) From(field manifest.Path) manifest.Path { return translate(e.from, field) }

// InFile returns the place in the file of a field that comes from there.
func (e *Edits) InFile(field manifest.Path) manifest.Path {
	if written := translate(e.moved, field); written != nil {
		return written
	}
	return field
}

func translate(starts map[string]manifest.Path, field manifest.Path) manifest.Path {
	for n := len(field); n > 0 && starts != nil; n-- {
		if start := starts[field[:n].String()]; start != nil {
			return slices.Concat(start, field[n:])
		}
	}
	return nil
}

// Written returns a field under the name that it has at its line, which may be in the definition.
func (f *File) Written(field manifest.Path) manifest.Path {
	if from := f.Edits.From(field); from != nil {
		return from
	}
	return f.Edits.InFile(field)
}

// isEditedIn reports whether only a controller has put a field in the kustomization.
func (f *File) isEditedIn(field string) bool {
	return f.Edits.from != nil && !strings.Contains(strings.ToLower(f.Chunk.Text), strings.ToLower(field))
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
