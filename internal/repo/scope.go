package repo

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/memo"
)

// A Scope says where to look for root overlays, and corrects what is found.
type Scope struct {
	Dir   string
	Rules []Rule // the last one that matches decides
}

// A Rule makes the kustomizations that match a glob roots, or drops the roots at or below a match.
type Rule struct {
	Glob    string
	Include bool
}

// A Root is an overlay that is deployed.
type Root struct {
	Path string // from the working directory
	Name string // from the scope's directory, with forward slashes
	Abs  string
}

// Slashed returns the path as reports show it, on any system.
func (r Root) Slashed() string { return filepath.ToSlash(r.Path) }

// Roots returns the root overlays in path order. Finding none is an error.
func (s Scope) Roots() ([]Root, error) {
	scope, err := s.locate()
	if err != nil {
		return nil, err
	}
	found, err := newGraph(&Tree{}).scan(scope.top)
	if err != nil {
		return nil, err
	}
	return scope.choose(found.candidates)
}

func newGraph(tree *Tree) *graph {
	return &graph{tree: tree, parsed: &memo.Map[string, *kustfile.File]{}}
}

// A resolvedScope is a scope that has been found on disk.
type resolvedScope struct {
	Scope
	top   string // absolute, with no links
	shown string // from the working directory
	here  string // the working directory, with no links
}

func (s Scope) locate() (resolvedScope, error) {
	here, err := os.Getwd()
	if err != nil {
		return resolvedScope{}, err
	}
	// As in the engine, a leading .. is taken off the working directory's name before links are followed.
	disk, shown, abs := &Tree{}, s.Dir, filepath.Join(here, s.Dir)
	if filepath.IsAbs(s.Dir) {
		abs = filepath.Clean(s.Dir)
	}
	top := disk.resolve("", abs)
	if top.err != nil {
		return resolvedScope{}, diag.FileError(s.Dir, top.err)
	} else if !top.isDir() {
		return resolvedScope{}, fmt.Errorf("%s is not a directory", s.Dir)
	}
	if filepath.IsAbs(s.Dir) {
		if below, err := filepath.Rel(disk.resolve("", here).path, top.path); err == nil && filepath.IsLocal(below) {
			shown = below
		} else if relative, err := filepath.Rel(here, abs); err == nil {
			shown = relative
		}
	}
	return resolvedScope{Scope: s, top: top.path, shown: shown, here: disk.resolve("", here).path}, nil
}

// show returns an absolute path as reports give it.
func (s resolvedScope) show(path string) string {
	if below, err := filepath.Rel(s.top, path); err == nil && filepath.IsLocal(below) {
		path = filepath.Join(s.shown, below)
	} else if relative, err := filepath.Rel(s.here, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// within returns the words that limit a claim about overlays to the scope, if path lies outside it.
func (s resolvedScope) within(path string) string {
	if below, err := filepath.Rel(s.top, path); err == nil && filepath.IsLocal(below) {
		return ""
	}
	return " under " + filepath.ToSlash(s.shown)
}

func (s resolvedScope) choose(candidates []candidate) ([]Root, error) {
	roots, matched := map[string]Root{}, make([]bool, len(s.Rules))
	for _, c := range candidates {
		name, err := filepath.Rel(s.top, c.path)
		if err != nil {
			return nil, err
		}
		root, wanted := Root{Path: filepath.Join(s.shown, name), Name: filepath.ToSlash(name), Abs: c.path}, c.isRoot
		for i, rule := range s.Rules {
			if rule.matches(root.Name) || rule.matches(root.Slashed()) {
				wanted, matched[i] = rule.Include, true
			}
		}
		if wanted {
			roots[root.Name] = root
		}
	}
	for i, rule := range s.Rules {
		if rule.Include && !matched[i] {
			return nil, fmt.Errorf("--include %s matches no kustomization under %s (a Component does not count)", rule.Glob,
				s.Dir)
		}
	}
	switch {
	case len(candidates) == 0:
		return nil, fmt.Errorf("no root overlay under %s: it holds no kustomization, or only Components", s.Dir)
	case len(roots) == 0:
		return nil, fmt.Errorf("no root overlay under %s is left after --exclude", s.Dir)
	}
	return slices.SortedFunc(maps.Values(roots), func(a, b Root) int { return strings.Compare(a.Name, b.Name) }), nil
}

func (r Rule) matches(name string) bool {
	glob := path.Clean(r.Glob)
	return doublestar.MatchUnvalidated(glob, name) || !r.Include && doublestar.MatchUnvalidated(glob+"/**", name)
}
