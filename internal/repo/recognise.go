package repo

import (
	"io/fs"
	"path/filepath"
	"slices"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

var (
	// toolFile matches the files that change what Argo CD, Flux or git hands to a build.
	toolFile = memo.Regexp(`^(?:\.argocd-source.*|\.sourceignore|\.gitattributes)$`)
	// sourceFile matches what Helm, helmfile, Fleet or jsonnet makes manifests from, and a kustomization in any case.
	sourceFile = memo.Regexp(`(?i)^(?:(?:(?:.*[._-])?values(?:[._-].*)?|helmfile.*|fleet|kustomization)\.ya?ml` +
		`(?:\.gotmpl)?|.*\.(?:jsonnet|libsonnet))$`)
	valuesDir = memo.Regexp(`(?i)^(?:.*[._-])?values$`)
	// template matches the ending that a manifest's name has while it is still to be filled in.
	template = memo.Regexp(`\.(?:j2|tmpl|gotmpl|tpl|template)$`)
	// jsonPatch matches an operation of RFC 6902.
	jsonPatch = memo.Regexp(`(?m)(?:^[ -]*|[{,] *)"?op"?: *["']?(?:add|remove|replace|move|copy|test)\b`)
	// neverDeployed matches documentation and Go source, even inside a chart.
	neverDeployed = memo.Regexp(`(?i)^(?:(?:README|LICEN[CS]E|CHANGELOG|CODEOWNERS|OWNERS)` +
		`(?:\.(?:txt|rst|md\.gotmpl))?|.*\.(?:md|go)|go\.(?:mod|sum))$`)
)

// HoldsManifests reports whether path is a manifest or a kustomization, or a directory with one below it.
func HoldsManifests(path string) bool {
	abs, err := filepath.Abs(path)
	return err != nil || new(Tree).holdsManifests(abs)
}

// holdsManifests follows path if it is a link, and no link to a directory below it.
// What cannot be read might be a manifest.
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
	case err != nil || mode.IsDir() || neverDeployed().MatchString(name):
		return false
	case filepath.Dir(path) == filepath.Join(top, ".github", "workflows"): // a step may quote a manifest
		return false
	case toolFile().MatchString(name) || sourceFile().MatchString(name):
		return true
	}
	isData := manifest.MayBeManifest(template().ReplaceAllString(name, ""))
	if t.isInChart(top, path, isData) {
		return true
	}
	p := t.resolve("", path)
	if !isData || !p.isFile() {
		return t.holdsManifests(path)
	}
	data, err := t.peek(p.path, p.mode)
	return err != nil || manifest.LooksLikeManifest(data) || jsonPatch().Match(data)
}

// isInChart reports whether a file is below a Chart.yaml or, with orValues, in a directory of values.
func (t *Tree) isInChart(top, path string, orValues bool) bool {
	for dir := range ancestorsBelow(top, path) {
		if t.resolve(dir, "Chart.yaml").isFile() || orValues && dir != top && valuesDir().MatchString(filepath.Base(dir)) {
			return true
		}
		if filepath.Base(dir)[0] == '.' { // .github is no part of a chart that fills a repository
			break
		}
	}
	return false
}

// isPlain reports whether a path is absent, or else a file that may be applied just as it is.
func (t *Tree) isPlain(top, path string) bool {
	mode, err := t.lstat(path)
	return err != nil || mode.IsRegular() && manifest.HasExtension(path) && !kustfile.IsKustomization(path) &&
		!t.isInChart(top, path, false)
}

// ancestorsBelow yields the directories above path, the nearest first, as far as top.
func ancestorsBelow(top, path string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for dir := range ancestors(filepath.Dir(path)) {
			if !yield(dir) || dir == top {
				return
			}
		}
	}
}
