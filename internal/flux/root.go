package flux

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/repo"
)

// findRoot returns the directory from which the paths of Kustomizations start. That is the top of the work tree, unless
// they plainly start below it: in a copy of one repository inside another, or where CI pushes a directory as an
// artifact.
func (d *discovery) findRoot() string {
	c, votes, vetoed := d.checkout, map[string]int{}, map[string]bool{}
	for _, tree := range []*repo.Tree{c.New, c.Old} {
		if tree == nil {
			continue
		}
		x := d.index(tree, c.Top)
		vote := func(file, name string, isGit bool) {
			for dir := filepath.Dir(file); dir != c.Top && name != "."; dir = filepath.Dir(dir) {
				// A path that is wrongly written from its own file is no evidence, unless the user has named that place.
				if x.dirs[name] != nil {
					vetoed[dir] = true
				} else if x.dirs[path.Join(repo.Relative(c.Top, dir), name)] != nil && (!isGit || repo.Within(dir, c.Dir)) {
					votes[dir]++
				}
			}
		}
		for _, f := range d.scan(tree, c.Top) {
			for _, o := range manifest.Objects(f.docs) {
				at, source := inSpec(), inSpec("sourceRef")
				if instance := instanceIn(o); instance != nil {
					at, source = instance.Key("sync"), instance.Key("sync")
				}
				kind := manifest.Get[string](o.Object, source.Key("kind").Keys()...)
				name := inside(manifest.Get[string](o.Object, at.Key("path").Keys()...))
				if kind != externalArtifact { // its paths are of the generator's making
					vote(f.path, name, kind == "" || kind == gitRepository)
				}
			}
		}
	}
	root := c.Top
	for _, dir := range slices.Sorted(maps.Keys(votes)) {
		if !vetoed[dir] && votes[dir] > votes[root] && (repo.Within(dir, c.Dir) || repo.Within(c.Dir, dir)) {
			root = dir
		}
	}
	// Bootstrap's stubs name no path. A cluster's own directory has flux-system at its top; a repository, further down.
	if x := d.index(c.New, c.Top); root == c.Top && c.Dir != c.Top && !vetoed[c.Dir] {
		prefix := repo.Relative(c.Top, c.Dir) + "/"
		if slices.ContainsFunc(x.dirsNamed(systemName), func(dir string) bool {
			below, isBelow := strings.CutPrefix(dir, prefix)
			return isBelow && strings.Count(below, "/") > 1 && x.files[path.Join(dir, syncFile)].tree != nil
		}) {
			return c.Dir
		}
	}
	return root
}

func (x *index) dirsNamed(name string) (dirs []string) {
	for dir := range x.dirs {
		if path.Base(dir) == name {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return dirs
}
