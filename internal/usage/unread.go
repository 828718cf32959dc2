package usage

import (
	"os"
	"path/filepath"
	"strings"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/repo"
)

// unread is the files in the scope that no target is known to read.
type unread struct {
	// items could be unused. kept must stay in any case, and others are neither, such as a script.
	items        []Item
	kept, others []string
}

func (x *Index) unread(used repo.PathSet) (found unread, _ error) {
	s, isAside := x.selection, x.asideDirs()
	var files []repo.File
	for _, f := range s.Walk(s.New, s.Dir) {
		switch {
		case used.Covers(f.Path):
		case f.Err != nil || isAside(filepath.Dir(f.Path)) || s.IsExcluded(f.Path) || s.IsIgnored(s.New, f.Path) ||
			s.IsInChart(f.Path):
			found.kept = append(found.kept, f.Path)
		case !f.Mode.IsDir():
			files = append(files, f)
		}
	}
	kinds, err := parallel.Map(files, func(f repo.File) (Kind, error) { return x.kindOfFile(f), nil })
	if err != nil {
		return unread{}, err
	}
	for i, f := range files {
		if kinds[i] == "" {
			found.others = append(found.others, f.Path)
		} else {
			found.items = append(found.items, Item{Path: s.Show(f.Path), Kind: kinds[i], abs: f.Path})
		}
	}
	return found, nil
}

// setsUpController matches the objects that kmt itself takes from any file, as they are applied before there are apps.
var setsUpController = memo.Regexp(`(?m)kind: *FluxInstance|argocd\.argoproj\.io/secret-type|name: *argocd-cm\s*$`)

// kindOfFile returns "" for one that is never called unused.
func (x *Index) kindOfFile(f repo.File) Kind {
	switch isKustomization := kustfile.IsKustomization(f.Path); {
	case !f.Mode.IsRegular() || isHidden(f.Path):
	case isKustomization && x.selection.Kustomization(filepath.Dir(f.Path)).IsComponent:
		return Component
	case isKustomization:
		return Kustomization
	case manifest.MayBeManifest(f.Path):
		if text := x.text(f.Path); !setsUpController().MatchString(text) {
			return kindOf(text)
		}
	}
	return ""
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// asideDirs returns a test for the directories below the scope's that belong to other tools, or to other repositories.
func (x *Index) asideDirs() func(dir string) bool {
	top := x.selection.Dir
	known := map[string]bool{top: false, filepath.Dir(top): false}
	var isAside func(dir string) bool
	isAside = func(dir string) bool {
		if _, isKnown := known[dir]; !isKnown {
			_, err := os.Lstat(filepath.Join(dir, ".git"))
			known[dir] = isHidden(dir) || filepath.Base(dir) == "node_modules" || err == nil || isAside(filepath.Dir(dir))
		}
		return known[dir]
	}
	return isAside
}
