package check

import (
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/flux"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
)

// unlistedFiles finds manifests beside a kustomization that it does not mention, even in a comment.
func unlistedFiles(in *checkedInput) {
	for _, k := range in.Kustomizations {
		// One that Flux generates lists all that it should, and a pinned one is not the one on disk.
		if k.Chunk.Pos.Line == 0 || in.app != nil && in.app.Pin != "" {
			continue
		}
		files, _ := in.tree.List(diag.Position{File: filepath.Dir(k.Name)}.Abs()) // the build has read the directory
		for _, file := range files {
			base := filepath.Base(file.Path)
			name := filepath.Join(filepath.Dir(k.Name), base)
			if _, read := in.Files[name]; read || !manifest.HasExtension(base) || kustfile.IsKustomization(base) ||
				mentions(k.Chunk.Text, base) {
				continue
			}
			file, _ = in.tree.Follow(file.Path)
			if !file.Mode.IsRegular() {
				continue
			}
			data, _ := in.tree.ReadFound(file.Path, false)
			docs, _ := manifest.Parse(name, data) // what cannot be read or parsed is some other tool's file
			if objects := slices.DeleteFunc(manifest.Objects(docs), in.isKeptOut); len(objects) > 0 {
				f := finding(objects[0].Pos, nil, "%s does not list this file; add it, or delete it", filepath.Base(k.Path))
				f.Object, _ = mask.Identity(objects[0])
				f.silenced, f.unlessRead = diag.SilencerOf(manifest.Whole(name, data).Text).Silences(f.Pos, in.rule.code), true
				in.add(f)
			}
		}
	}
}

// isKeptOut reports whether an object is a Secret that is not encrypted, and that the build has no use for. Such a file
// is a template, or is applied by hand.
func (in *checkedInput) isKeptOut(secret *manifest.Object) bool {
	return secret.Is(kinds.Secret) && !flux.IsEncrypted(secret) &&
		!slices.ContainsFunc(in.Objects, func(o *provenance.Object) bool {
			return slices.ContainsFunc(in.known.AllReferences(o.Object), func(ref kinds.Reference) bool {
				return ref.Target.GroupKind() == kinds.Secret && ref.Target.Name == secret.GetName()
			})
		})
}

func mentions(text, name string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n#[],\"'", r) }) {
		if strings.TrimPrefix(word, "./") == name {
			return true
		}
	}
	return false
}
