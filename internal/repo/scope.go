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
	"kmt/internal/source"
)

// A Rule makes the kustomizations that match a glob roots, or drops the roots at or below a match.
// Of several, the last that matches decides.
type Rule struct {
	Glob    string
	Include bool
	// Dir is where the glob starts, if it is from a file and not from the command line.
	Dir string
}

// A Root is an overlay that is deployed.
type Root struct {
	Path string // from the working directory
	Name string // from the scope's directory, with forward slashes
	Abs  string
}

// Slashed returns the path as reports show it, on any system.
func (r Root) Slashed() string { return filepath.ToSlash(r.Path) }

func newGraph(tree *Tree) *graph {
	return &graph{tree: tree, parsed: &memo.Map[string, *kustfile.File]{}}
}

// A scope is the directory in which to look for root overlays.
type scope struct {
	given string
	top   string // absolute, with no links
	shown string // from the working directory
	here  string // the working directory, with no links
}

func locate(dir string) (scope, error) {
	here, err := os.Getwd()
	if err != nil {
		return scope{}, err
	}
	// As in the engine, a leading .. is taken off the working directory's name before links are followed.
	disk, shown, abs := &Tree{}, dir, filepath.Join(here, dir)
	if filepath.IsAbs(dir) {
		abs = filepath.Clean(dir)
	}
	top := disk.resolve("", abs)
	if top.err != nil {
		return scope{}, diag.FileError(dir, top.err)
	} else if !top.isDir() {
		return scope{}, fmt.Errorf("%s is not a directory", dir)
	}
	if filepath.IsAbs(dir) {
		if below, err := filepath.Rel(disk.resolve("", here).path, top.path); err == nil && filepath.IsLocal(below) {
			shown = below
		} else if relative, err := filepath.Rel(here, abs); err == nil {
			shown = relative
		}
	}
	return scope{given: dir, top: top.path, shown: shown, here: disk.resolve("", here).path}, nil
}

// show returns an absolute path as reports give it.
func (s scope) show(path string) string {
	if source.IsInCheckout(path) {
		return filepath.ToSlash(source.WithoutCheckouts(path))
	}
	if below, err := filepath.Rel(s.top, path); err == nil && filepath.IsLocal(below) {
		path = filepath.Join(s.shown, below)
	} else if relative, err := filepath.Rel(s.here, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// within returns the words that limit a claim about overlays to the scope, if path lies outside it.
func (s scope) within(path string) string {
	if Within(s.top, path) {
		return ""
	}
	return " under " + filepath.ToSlash(s.shown)
}

// Roots returns the root overlays of either side, in path order. A base does not begin to be deployed because its
// last overlay went.
func (c *Checkout) Roots(rules []Rule) ([]Root, error) {
	roots, matched := map[string]Root{}, make([]bool, len(rules))
	for _, found := range slices.Concat(c.then.candidates, c.now.candidates) {
		root, wanted := c.Root(found.path), found.isRoot
		for i, rule := range rules {
			if rule.matches(root) {
				wanted, matched[i] = rule.Include, true
			}
		}
		if wanted {
			roots[root.Name] = root
		}
	}
	for i, rule := range rules {
		if rule.Include && !matched[i] && rule.Dir == "" {
			return nil, fmt.Errorf("--include %s matches no kustomization under %s (a Component does not count)", rule.Glob,
				c.scope.given)
		}
	}
	return slices.SortedFunc(maps.Values(roots), func(a, b Root) int { return strings.Compare(a.Name, b.Name) }), nil
}

// NoRoots returns the error for having found no root.
func (c *Checkout) NoRoots() error {
	if len(c.then.candidates)+len(c.now.candidates) == 0 {
		return fmt.Errorf("no root overlay under %s: it holds no kustomization, or only Components", c.scope.given)
	}
	return fmt.Errorf("no root overlay under %s is left after --exclude", c.scope.given)
}

// Root names an absolute path as a root.
func (c *Checkout) Root(abs string) Root {
	name, _ := filepath.Rel(c.Dir, abs) // on another drive it has none
	return Root{Path: filepath.FromSlash(c.Show(abs)), Name: filepath.ToSlash(name), Abs: abs}
}

// Excludes reports whether the rules leave out what is at some absolute paths, which count as one.
func (c *Checkout) Excludes(rules []Rule, paths ...string) (excluded bool) {
	for _, rule := range rules {
		if slices.ContainsFunc(paths, func(path string) bool { return rule.matches(c.Root(path)) }) {
			excluded = !rule.Include
		}
	}
	return excluded
}

func (r Rule) matches(root Root) bool {
	glob, names := path.Clean(r.Glob), []string{root.Name, root.Slashed()}
	if r.Dir != "" {
		name, _ := filepath.Rel(r.Dir, root.Abs)
		names = []string{filepath.ToSlash(name)}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return doublestar.MatchUnvalidated(glob, name) || !r.Include && doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// Within reports whether an absolute path is dir, or lies below it.
func Within(dir, path string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return found && (rest == "" || rest[0] == filepath.Separator)
}

// Relative returns, with forward slashes, the rest of an absolute path that is Within dir.
func Relative(dir, abs string) string { return path.Join(".", filepath.ToSlash(abs[len(dir):])) }
