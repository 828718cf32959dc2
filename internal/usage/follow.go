package usage

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/repo"
	"kmt/internal/suggest"
)

// follow returns some paths, with what the kustomizations and the definitions of apps at or below them name in turn.
func (x *Index) follow(paths []string) []string {
	s, seen := x.selection, map[string]bool{}
	for queue := slices.Clone(paths); len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next == s.Top {
			return []string{s.Top}
		} else if seen[next] || !repo.Within(s.Top, next) {
			continue
		}
		seen[next] = true
		for _, file := range x.filesAt(next) {
			queue = append(queue, x.matching(x.patternsOfFile(file))...)
			if kustfile.IsKustomization(file) {
				k := s.Kustomization(filepath.Dir(file))
				queue = append(queue, k.Paths...)
				for _, dir := range k.Includes {
					queue = append(queue, s.Kustomization(dir).Paths...)
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// namedByAppsIn returns the paths that are named by the definitions of apps at or below some paths.
func (x *Index) namedByAppsIn(paths []string) (named []string) {
	for _, path := range paths {
		for _, file := range x.filesAt(path) {
			named = append(named, x.matching(x.patternsOfFile(file))...)
		}
	}
	return named
}

// filesAt returns the regular files of the work tree at or below a path.
func (x *Index) filesAt(path string) (paths []string) {
	s := x.selection
	if !repo.Within(s.Top, path) {
		return nil
	}
	found, _ := s.New.Follow(path)
	files := []repo.File{found}
	if found.Mode.IsDir() {
		files = s.Walk(s.New, found.Path)
	}
	for _, f := range files {
		if f.Mode.IsRegular() {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func (x *Index) patternsOfFile(path string) []pattern {
	patterns, _ := x.patterns.Get(path, func() ([]pattern, error) {
		if ext := filepath.Ext(path); !manifest.MayBeManifest(path) && ext != ".tpl" && ext != ".jsonnet" &&
			ext != ".libsonnet" {
			return nil, nil
		}
		return patternsOfApps(x.text(path)), nil
	})
	return patterns
}

// text returns "" for a file that cannot be read. The target that needs it reports that.
func (x *Index) text(path string) string {
	data, _ := x.selection.New.ReadFound(path, false)
	return manifest.Whole("", data).Text
}

// matching returns the files and directories of the work tree that some patterns match.
func (x *Index) matching(patterns []pattern) (paths []string) {
	top := x.selection.Top
	for _, p := range patterns {
		if p == anyPath {
			return []string{top}
		}
		found, _ := x.matches.Get(p, func() (found []string, _ error) {
			names, matches := []string{path.Base(string(p))}, p.matcher()
			if !pattern(names[0]).isExact() {
				names = slices.Collect(maps.Keys(x.pathsByName()))
			}
			for _, name := range names {
				for _, abs := range x.pathsByName()[name] {
					if matches("/" + repo.Relative(top, abs)) {
						found = append(found, abs)
					}
				}
			}
			return found, nil
		})
		paths = append(paths, found...)
	}
	return paths
}

// pathsByName returns the files and directories of the work tree, by the last part of each path.
func (x *Index) pathsByName() map[string][]string {
	if x.byName != nil {
		return x.byName
	}
	s, seen := x.selection, map[string]bool{}
	x.byName = map[string][]string{}
	for _, f := range s.Files(s.New) {
		for abs := f.Path; abs != s.Top && !seen[abs]; abs = filepath.Dir(abs) {
			seen[abs], x.byName[filepath.Base(abs)] = true, append(x.byName[filepath.Base(abs)], abs)
		}
	}
	return x.byName
}

// meantBy returns what some paths that do not exist may be misspellings of.
func (x *Index) meantBy(paths []string) (meant []string) {
	tree := x.selection.New
	for _, path := range paths {
		missing, _ := tree.Follow(path)
		if missing.Err == nil || kustfile.IsKustomization(path) { // a build looks for each name that one can have
			continue
		}
		dir, names := filepath.Dir(missing.Path), []string{}
		files, _ := tree.List(dir) // it then has no name to offer
		for _, f := range files {
			names = append(names, filepath.Base(f.Path))
		}
		if name := suggest.Closest(filepath.Base(missing.Path), names); name != "" {
			meant = append(meant, filepath.Join(dir, name))
		}
	}
	return meant
}
