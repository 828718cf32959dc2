package argocd

import (
	"path"
	"path/filepath"

	"kmt/internal/app"
	"kmt/internal/kustfile"
	"kmt/internal/mask"
	"kmt/internal/repo"
)

// A component is added to a kustomization by the entry of the options at an index.
type component struct {
	Name  string
	Index int
}

// findComponents sets those to add, and returns the paths that it has looked at.
func (p *part) findComponents() (paths []string) {
	n, r := p.node, p.revision
	for i := 0; p.Kustomize != nil && i < len(p.Kustomize.Components); i++ {
		written, x := p.Kustomize.Components[i], n.index(r.tree, r.root)
		abs := filepath.Join(p.dir, written)
		target, _ := r.tree.Follow(abs)
		var found []string
		switch {
		case n.isUnknown(written):
			p.omit("its components depend on a value that only a real cluster has",
				p.node.matching(r, path.Join(repo.Relative(r.root, p.dir), written))...)
			continue
		case repo.Within(r.root, target.Path) && x.has(repo.Relative(r.root, target.Path)) && !path.IsAbs(written):
			found = []string{written}
		case p.Kustomize.IgnoreMissingComponents:
		case kustfile.IsRemote(written):
			found = []string{written}
		case repo.Within(r.root, abs):
			for _, dir := range x.Dirs {
				if matches, _ := path.Match(repo.Relative(r.root, abs), dir); matches {
					name, _ := filepath.Rel(p.dir, filepath.Join(r.root, dir)) // both are absolute
					found = append(found, filepath.ToSlash(name))
				}
			}
		}
		if found == nil && !p.Kustomize.IgnoreMissingComponents {
			p.failAs(app.MissingPath, option("components").Item(i, nil),
				mask.URLs(written)+" does not exist; a component starts from the source's path")
		}
		paths = append(paths, abs)
		for _, name := range found {
			p.components, paths = append(p.components, component{name, i}), append(paths, filepath.Join(p.dir, name))
		}
	}
	return paths
}
