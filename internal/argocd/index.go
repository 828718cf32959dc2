package argocd

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/argocd/appset"
	"kmt/internal/repo"
	"kmt/internal/suggest"
)

// An index has what a clone of one revision would: no empty directory, and nothing that git ignores.
type index struct {
	appset.Repository
	isDir map[string]bool
	// hasOverrides saves most repositories the search for such files.
	hasOverrides bool
	// gaps are the directories whose content is not known, each with the reason.
	gaps map[string]string
}

func (d *discovery) index(tree *repo.Tree, root string) *index {
	x, _ := d.indexes.Get(fileKey{root, tree}, func() (*index, error) {
		x := &index{isDir: map[string]bool{".": true}, gaps: map[string]string{}}
		modules, _ := tree.Follow(filepath.Join(root, ".gitmodules"))
		for _, f := range d.checkout.Walk(tree, root) {
			name := repo.Relative(root, f.Path)
			switch {
			case d.checkout.IsIgnored(tree, f.Path):
			case f.Err != nil:
				x.gaps[name] = d.checkout.Show(f.Path) + " cannot be read"
			case f.Mode.IsDir() && modules.Err == nil:
				x.gaps[name] = d.checkout.Show(f.Path) + " is empty, and may be a submodule that is not checked out"
			case !f.Mode.IsDir():
				x.Files, x.hasOverrides = append(x.Files, name), x.hasOverrides || strings.Contains(name, ".argocd-source")
				for dir := path.Dir(name); !x.isDir[dir]; dir = path.Dir(dir) {
					x.isDir[dir], x.Dirs = true, append(x.Dirs, dir)
				}
			}
		}
		slices.Sort(x.Files)
		slices.Sort(x.Dirs)
		return x, nil
	})
	return x
}

func (x *index) has(name string) bool {
	_, isFile := slices.BinarySearch(x.Files, name)
	return isFile || x.isDir[name]
}

// gapAt returns why nothing is known of a path, or "".
func (x *index) gapAt(name string) string {
	for name != "." && x.gaps[name] == "" {
		name = path.Dir(name)
	}
	return x.gaps[name]
}

// hint suggests another name for the first part of a path that does not exist.
func (x *index) hint(name string) string {
	for !x.isDir[path.Dir(name)] {
		name = path.Dir(name)
	}
	return suggest.Hint(name, slices.DeleteFunc(slices.Clone(x.Dirs), func(dir string) bool {
		return path.Dir(dir) != path.Dir(name)
	}))
}
