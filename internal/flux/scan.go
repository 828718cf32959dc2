package flux

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
	"kmt/internal/repo"
)

// A fluxFile has objects that may be, or lead to, an entry point. Only those are ever taken from a file as it is.
type fluxFile struct {
	path string // absolute
	docs []manifest.Document
}

// kustomizations returns those in the file that could be deployed by hand.
func (f *fluxFile) kustomizations() (found []*manifest.Object) {
	for _, o := range manifest.Objects(f.docs) {
		if o.Is(KustomizationKind) && manifest.Get[any](o.Object, "spec", "sourceRef") != nil && !isBootstrap(o, f.path) {
			found = append(found, o)
		}
	}
	return found
}

// Word is in every file that may lead to an entry point.
const Word = "fluxcd"

// scan finds the files under a directory that mention Flux's entry points or Kustomizations.
func (d *discovery) scan(tree *repo.Tree, dir string) []*fluxFile {
	paths := slices.DeleteFunc(slices.Clone(d.Search.Files(tree, Word)), func(path string) bool {
		return !repo.Within(dir, path)
	})
	slices.Sort(paths)
	files, _ := parallel.Map(paths, func(path string) (*fluxFile, error) { // a file that panics has no entry point
		key := scanKey{path: path}
		if d.checkout.ChangedBelow(path) {
			key.tree = tree
		}
		return d.scanned.Get(key, func() (*fluxFile, error) {
			data, _ := tree.ReadFound(path, false) // an app that needs it reports it
			return scanFile(path, d.checkout.Show(path), data), nil
		})
	})
	return slices.DeleteFunc(files, func(f *fluxFile) bool { return f == nil })
}

// isUsed reports whether a side may have an entry point.
func (d *discovery) isUsed(tree *repo.Tree) bool {
	isStub := func(f repo.File) bool { return strings.HasSuffix(f.Path, syncFile) }
	return tree != nil && (len(d.Search.Files(tree, Word)) > 0 || slices.ContainsFunc(d.checkout.Files(tree), isStub))
}

// A scanKey has no tree for a file that is the same on both sides.
type scanKey struct {
	path string
	tree *repo.Tree
}

// scanFile returns nil for a file of no interest. A document that does not parse may be a template, and is passed over.
func scanFile(path, name string, data []byte) *fluxFile {
	f, leads := &fluxFile{path: path}, false
	for _, chunk := range manifest.Split(name, manifest.Whole(name, data).Text) {
		has := func(text string) bool { return strings.Contains(chunk.Text, text) }
		mayLead := has(kustomizeGroup+"/v") && has("sourceRef") || has("sync") && (has(instanceKind.Kind) || has("instance"))
		if !mayLead && (!has(sourceGroup+"/v") || !has(systemName) && filepath.Base(path) != syncFile) ||
			has("openAPIV3Schema") {
			continue
		}
		docs, _ := chunk.Documents()
		for _, doc := range docs {
			// What has an owner is the output of kmt render, or a dump of a cluster.
			if o := doc.Object; o != nil && o.Label(OwnerName) == "" {
				f.docs, leads = append(f.docs, doc), leads || o.Is(KustomizationKind) || instanceIn(o) != nil
			}
		}
	}
	if !leads {
		return nil
	}
	return f
}

// findOverlays returns, for each file that the scan has found, the root overlays that read it.
func (s *side) findOverlays() map[string][]string {
	overlays, _ := s.checkout.Overlays(s.tree, s.root) // what cannot be listed holds no entry point that kmt could use
	readers := map[string][]string{}
	for _, f := range s.files {
		readers[f.path] = nil
	}
	for _, dir := range slices.Sorted(maps.Keys(overlays)) {
		needs := overlays[dir]
		// Flux could not build one that runs a program, or that is a link.
		if needs.Helm || needs.Plugins || !s.whole().isDir(repo.Relative(s.root, dir)) {
			continue
		}
		for _, path := range needs.Paths {
			if own, found := readers[path]; found && !slices.Contains(own[max(len(own)-1, 0):], dir) {
				readers[path] = append(own, dir)
			}
		}
	}
	return readers
}

// listManifests returns what to apply of a directory that holds apps and has no kustomization. Nothing says how that is
// done, so it takes the manifests, and leaves out other files and the directories of the apps.
func (s *side) listManifests(top string) (l listing) {
	whole := s.whole()
	var visit func(dir string)
	visit = func(dir string) {
		for _, name := range whole.list(dir) {
			below, _ := filepath.Rel(top, name) // both are relative
			switch base := path.Base(name); {
			case strings.HasPrefix(base, "."):
			case whole.isDir(name):
				if top != "." && !s.appDirs()[name] && whole.kustomizationIn(name) == "" {
					visit(name)
				}
			case manifest.HasExtension(base) && !kustfile.IsKustomization(base):
				if data, err := whole.files[name].read(); err != nil || manifest.LooksLikeManifest(data) {
					l.resources = append(l.resources, "./"+filepath.ToSlash(below))
				}
			}
		}
	}
	visit(top)
	return l
}

// findAppDirs returns the paths that any Kustomization names, on either side.
func (s *side) findAppDirs() map[string]bool {
	dirs := map[string]bool{}
	for _, side := range s.sides {
		for _, f := range side.files {
			for _, o := range f.kustomizations() {
				dirs[inside(manifest.Get[string](o.Object, "spec", "path"))] = true
			}
		}
	}
	return dirs
}
