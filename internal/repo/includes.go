package repo

import (
	"path/filepath"
	"slices"

	"kmt/internal/kustfile"
)

// A Kustomization is what one directory of the work tree says, without that of the directories that it includes.
// Its paths are absolute.
type Kustomization struct {
	Dir string
	// File is "" if the directory is included, and has no kustomization.
	File                  string
	IsParsed, IsComponent bool
	// Includes are directories, in the order in which the build takes them.
	Includes []string
	// Missing are the paths that it names and that do not exist. A generator's data is left out, as git often ignores it.
	Missing []string
	Needs
}

// Kustomization returns that of the directory to which a path leads.
func (c *Checkout) Kustomization(path string) Kustomization {
	g := c.now.graph
	n := g.node(g.tree.resolve("", path).path)
	k := Kustomization{
		Dir: n.dir, IsParsed: n.isParsed, IsComponent: n.isComponent, Includes: n.includes, Missing: n.missing,
	}
	if len(n.files) > 0 && g.hasKustomization(n.dir) {
		k.File = n.files[0].path
	}
	k.add(n.Needs)
	k.add(g.pluginNeeds(n))
	return k
}

// Included returns the kustomizations of some directories and all that those include, each once.
func (c *Checkout) Included(dirs ...string) (all []Kustomization) {
	seen := map[string]bool{}
	for _, dir := range dirs {
		c.now.reach(c.New.resolve("", dir).path, seen, func(n *includeNode) { all = append(all, c.Kustomization(n.dir)) })
	}
	return all
}

// HasKustomization reports whether a directory of the work tree has one.
func (c *Checkout) HasKustomization(dir string) bool { return c.now.hasKustomization(dir) }

// KustomizationDirs returns the directories at or below Dir that have one, and the links to such directories.
func (c *Checkout) KustomizationDirs() []string { return c.now.all }

// KustomizationsAmong returns, in order, the directories of those files that are kustomizations in the work tree.
func (c *Checkout) KustomizationsAmong(paths []string) (dirs []string) {
	for _, path := range paths {
		if kustfile.IsKustomization(path) && Within(c.Top, path) && c.New.resolve("", path).isFile() {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// IsInChart reports whether a file of the work tree is below a Chart.yaml.
func (c *Checkout) IsInChart(path string) bool { return c.New.isInChart(c.Top, path, false) }
