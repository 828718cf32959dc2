package repo

import (
	"path/filepath"
	"slices"
)

// A PathSet is some absolute paths, each with all that is below it.
type PathSet struct{ at, above map[string]bool }

// NewPathSet returns the set of some clean paths.
func NewPathSet(paths ...string) PathSet {
	set := PathSet{map[string]bool{}, map[string]bool{}}
	for _, path := range paths {
		set.at[path] = true
		for dir := filepath.Dir(path); !set.above[dir]; dir = filepath.Dir(dir) {
			set.above[dir] = true
		}
	}
	return set
}

// Covers reports whether a path is in the set, or below one that is.
func (s PathSet) Covers(path string) bool {
	for path := range ancestors(path) {
		if s.at[path] {
			return true
		}
	}
	return false
}

// Touches is Covers, and also holds for a directory above one of the set's paths.
func (s PathSet) Touches(path string) bool { return s.above[path] || s.Covers(path) }

func (s PathSet) touchesAny(paths []string) bool { return slices.ContainsFunc(paths, s.Touches) }
