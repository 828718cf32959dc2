package repo

import (
	"io/fs"
	"path/filepath"
	"slices"

	"kmt/internal/kustfile"
	"kmt/internal/parallel"
)

// A candidate is a directory with a kustomization that is not a Component, or a link to one.
type candidate struct {
	path   string
	isRoot bool
}

// A scan is the kustomizations that a tree has at or below one directory.
type scan struct {
	*graph
	candidates []candidate
	all        []string // the Components too
}

func (g *graph) scan(top string) (scan, error) {
	var candidates []candidate
	var dirs, links []string
	if err := g.walk(top, &dirs, &links); err != nil {
		return scan{}, err
	}
	if _, err := parallel.Map(dirs, func(dir string) (*includeNode, error) { return g.node(dir), nil }); err != nil {
		return scan{}, err
	}

	used, seen := map[string]bool{}, map[string]bool{}
	for _, dir := range dirs {
		g.reach(dir, seen, func(n *includeNode) {
			for _, included := range n.includes {
				used[included] = true
			}
			for _, path := range n.Paths {
				if slices.Contains(links, path) {
					used[path] = true
				}
			}
		})
	}
	// Kustomizations that include each other in a ring have no root. They are broken, and must not vanish.
	rooted := map[string]bool{}
	for _, dir := range dirs {
		if !used[dir] {
			g.reach(dir, rooted, func(*includeNode) {})
		}
	}
	for _, dir := range dirs {
		if !g.node(dir).isComponent {
			candidates = append(candidates, candidate{dir, !used[dir] || !rooted[dir]})
		}
	}
	for _, link := range links {
		if !g.node(g.tree.resolve("", link).path).isComponent {
			candidates = append(candidates, candidate{link, !used[link]})
		}
	}
	return scan{g, candidates, append(dirs, links...)}, nil
}

// walk gathers the directories that have a kustomization, and the links to such directories.
// It follows no link further.
func (g *graph) walk(dir string, dirs, links *[]string) error {
	children, err := g.tree.list(dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(children, func(c child) bool { return !c.mode.IsDir() && kustfile.IsKustomization(c.name) }) {
		*dirs = append(*dirs, dir)
	}
	for _, c := range children {
		path := filepath.Join(dir, c.name)
		if c.mode.IsDir() {
			if err := g.walk(path, dirs, links); err != nil {
				return err
			}
		} else if c.mode&fs.ModeSymlink != 0 && g.hasKustomization(path) {
			*links = append(*links, path)
		}
	}
	return nil
}
