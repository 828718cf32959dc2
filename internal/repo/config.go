package repo

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

var (
	// toolFile matches the files that change what Argo CD, Flux or git hands to a build.
	toolFile = regexp.MustCompile(`^(?:\.argocd-source.*|\.sourceignore|\.gitattributes)$`)
	// sourceFile matches what Helm or jsonnet makes manifests from, wherever it is kept.
	sourceFile = regexp.MustCompile(`(?i)^(?:(?:.*[._-])?values(?:[._-].*)?\.ya?ml|.*\.(?:jsonnet|libsonnet))$`)
	// neverDeployed matches documentation and Go source, even inside a chart.
	neverDeployed = regexp.MustCompile(`(?i)^(?:(?:README|LICEN[CS]E|CHANGELOG|CODEOWNERS|OWNERS)(?:\.(?:txt|rst|md\.gotmpl))?|.*\.(?:md|go)|go\.(?:mod|sum))$`)
)

// HoldsManifests reports whether path is a manifest or a kustomization, or a folder with one below it.
func HoldsManifests(path string) bool {
	abs, err := filepath.Abs(path)
	return err != nil || new(Tree).holdsManifests(abs)
}

// holdsManifests follows path if it is a link, and no link to a folder below it. What cannot be read might be a manifest.
func (t *Tree) holdsManifests(path string) bool {
	p := t.resolve("", path)
	switch {
	case p.err != nil:
		return false
	case p.isDir():
		children, err := t.list(p.path)
		return err != nil || slices.ContainsFunc(children, func(c child) bool {
			below := filepath.Join(p.path, c.name)
			mayHold := c.mode.IsDir() || manifest.MayBeManifest(c.name) || kustfile.IsKustomization(c.name)
			return mayHold && (c.mode&fs.ModeSymlink == 0 || !t.resolve("", below).isDir()) && t.holdsManifests(below)
		})
	case kustfile.IsKustomization(path):
		return true
	case !manifest.MayBeManifest(path):
		return false
	}
	data, err := t.peek(p.path, p.mode)
	return err != nil || manifest.LooksLikeManifest(data)
}

// isConfig reports whether the file or link at path, in the work tree at top, looks like deployment configuration.
func (t *Tree) isConfig(top, path string) bool {
	name := filepath.Base(path)
	switch mode, err := t.lstat(path); {
	case err != nil || mode.IsDir() || neverDeployed.MatchString(name):
		return false
	case toolFile.MatchString(name) || sourceFile.MatchString(name):
		return true
	}
	for dir := range ancestorsBelow(top, path) {
		if t.resolve(dir, "Chart.yaml").isFile() {
			return true
		}
		if filepath.Base(dir)[0] == '.' { // .github is no part of a chart that fills a repository
			break
		}
	}
	return t.holdsManifests(path)
}

// ancestorsBelow yields the folders above path, the nearest first, as far as top.
func ancestorsBelow(top, path string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for dir := range lineage(filepath.Dir(path)) {
			if !yield(dir) || dir == top {
				return
			}
		}
	}
}
