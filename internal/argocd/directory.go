package argocd

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"kmt/internal/argocd/api"
	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
	"kmt/internal/repo"
)

// listFiles chooses the files of a directory source.
func (p *part) listFiles() {
	n, r, options := p.node, p.revision, cmp.Or(p.Directory, &api.Directory{})
	found, err := r.tree.List(p.dir)
	if options.Recurse {
		found = n.checkout.Walk(r.tree, p.dir)
	}
	include, exclude := p.matcher("include", options.Include), p.matcher("exclude", options.Exclude)
	for _, f := range found {
		name, isJsonnet := repo.Relative(p.dir, f.Path), filepath.Ext(f.Path) == ".jsonnet"
		err = cmp.Or(err, f.Err)
		if f.Mode.IsDir() || !options.DisableExtensionFilter && !manifest.HasExtension(name) && !isJsonnet ||
			exclude != nil && exclude(name) || include != nil && !include(name) || n.checkout.IsIgnored(r.tree, f.Path) {
			continue
		}
		if f.Mode&fs.ModeSymlink != 0 {
			target, links := r.tree.Follow(f.Path)
			p.looked = append(append(p.looked, links...), target.Path)
			if !repo.Within(r.root, target.Path) && target.Err == nil {
				n.failWith(r.confine(target, n.checkout.Show(f.Path)))
			}
			f = target
		}
		switch {
		case !f.Mode.IsRegular():
		case isJsonnet:
			p.omitJsonnet(f.Path, options.Jsonnet.Libs)
		case strings.HasPrefix(filepath.Base(name), ".argocd-source"): // it is no manifest, and may be another app's
		default:
			p.files, p.looked = append(p.files, f.Path), append(p.looked, f.Path)
		}
	}
	if err != nil {
		n.failWith(diag.Of(err).At(diag.Position{File: n.checkout.Show(p.dir)}))
	}
}

// matcher returns nil for no pattern. In one, a * takes slashes too. One that is not valid matches nothing.
func (p *part) matcher(field, pattern string) func(name string) bool {
	const most = 20
	if pattern == "" {
		return nil
	}
	compiled, err := parallel.Try(func() (glob.Glob, error) {
		if slices.ContainsFunc(strings.Split(pattern, ","), func(choice string) bool { return len(choice) > 1000 }) ||
			strings.Count(pattern, "*") > most*(1+strings.Count(pattern, ",")) {
			return nil, fs.ErrInvalid
		}
		return glob.Compile(pattern)
	})
	if err != nil {
		p.node.report(p.node.def, p.at.Key("directory", field), invalid, "is not a valid glob, so it matches nothing")
	}
	return func(name string) bool { return err == nil && compiled.Match(name) }
}

// documentsOf returns the objects that Argo CD takes from a file. It passes over one that is plainly no manifest.
func (n *node) documentsOf(f *file) []manifest.Document {
	if strings.Contains(f.text.Text, "+argocd:skip-file-rendering") && n.def != nil {
		return nil
	}
	n.keep(f.name, f.data)
	docs, err := f.docs()
	has := func(word string) bool { return strings.Contains(f.text.Text, word) }
	switch {
	case err == nil:
		return slices.DeleteFunc(slices.Clone(docs), func(doc manifest.Document) bool { return doc.Object == nil })
	case kustfile.IsKustomization(f.path) && f.startsWithKind():
		n.failWith(diag.Position{File: f.name}.Errorf("Argo CD takes this kustomization for a manifest, as the source "+
			"of %s is a plain directory; exclude it, or leave out the source's directory options", n.Name))
	case f.readErr != nil || n.def == nil || has("apiVersion:") && has("kind:") && has("metadata:") || f.startsWithKind():
		n.failWith(err)
	case filepath.Ext(f.path) == ".json":
		if value, _ := f.text.Decode(); manifest.Get[manifest.Fields](value) == nil {
			n.failWith(err)
		}
	case manifest.LooksLikeManifest(f.data) || has("apiVersion:") && has("metadata:"):
		d := diag.Of(err)
		n.Warnings = append(n.Warnings, d.Pos.Warningf(diag.DroppedDocument, "Argo CD passes over this file: %s", d.Message))
	}
	return nil
}

// startsWithKind reports whether Argo CD reads an object from the first document.
func (f *file) startsWithKind() bool {
	for _, chunk := range manifest.Split(f.name, f.text.Text) {
		if value, err := chunk.Decode(); value != nil || err != nil {
			return manifest.Get[string](value, "kind") != ""
		}
	}
	return false
}
