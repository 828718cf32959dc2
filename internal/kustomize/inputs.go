package kustomize

import (
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/source"
)

// A Namer gives the absolute paths of a build the names by which the user knows them.
type Namer struct {
	workingDir, copiedTo string
	origin               func(string) string
}

// Name returns the name of a file for messages.
func (n Namer) Name(path string) string {
	if n.origin != nil {
		path = n.origin(path)
	}
	if rest, copied := strings.CutPrefix(path, n.copiedTo); copied && n.copiedTo != "" {
		path = filepath.VolumeName(n.workingDir) + rest
	}
	return n.Clean(diag.Shorten(n.workingDir, path))
}

// Clean takes temporary directories out of the engine's text.
func (n Namer) Clean(text string) string {
	if n.copiedTo != "" {
		here := filepath.Join(n.copiedTo, n.workingDir[len(filepath.VolumeName(n.workingDir)):]) + string(filepath.Separator)
		text = strings.NewReplacer(here, "", n.copiedTo, "").Replace(text)
	}
	return source.WithoutCheckouts(text)
}

// An Input is a file that a build read.
type Input struct {
	Path, Name string // absolute, and for messages
	Data       []byte
	// Kustomization is set for a kustomization file that parses. Hooks' edits do not show in it.
	Kustomization *kustfile.File
}

// IsRemote reports whether the file is in a clone.
func (in Input) IsRemote() bool { return strings.HasPrefix(in.Name, source.Remote) }

// Documents returns the file's YAML documents.
func (in Input) Documents() []manifest.Chunk {
	text, _ := manifest.Text(in.Name, in.Data) // the build refuses a file that this fails on
	return manifest.Split(in.Name, text)
}

// Inputs are in the order read.
type Inputs []Input

// Find returns the input at an absolute path, or the zero Input.
func (all Inputs) Find(path string) Input {
	if i := slices.IndexFunc(all, func(in Input) bool { return in.Path == path }); i >= 0 {
		return all[i]
	}
	return Input{}
}

// An Index has inputs by their absolute paths.
type Index map[string]Input

// Index serves those who look for many inputs.
func (all Inputs) Index() Index {
	index := make(Index, len(all))
	for _, in := range slices.Backward(all) {
		index[in.Path] = in
	}
	return index
}

// Named returns the file that an entry of k names.
func (index Index) Named(k *kustfile.File, target string) (in Input, found bool) {
	in, found = index[k.Join(target)]
	if !found {
		in, found = index[k.Resolve(target)]
	}
	return in, found
}

// Reader reads the files that k names.
func (index Index) Reader(k *kustfile.File) kustfile.Reader {
	return func(target string) (string, []byte) {
		in, _ := index.Named(k, target)
		return in.Name, in.Data
	}
}

// Kustomizations returns the kustomization files, the root first.
func (all Inputs) Kustomizations() (files []*kustfile.File) {
	for _, in := range all {
		if in.Kustomization != nil {
			files = append(files, in.Kustomization)
		}
	}
	return files
}

// KustomizationIn returns the kustomization of a directory, or nil.
func (all Inputs) KustomizationIn(dir string) *kustfile.File {
	for _, k := range all.Kustomizations() {
		if k.Dir() == dir {
			return k
		}
	}
	return nil
}

// An Include is one entry of a kustomization in a build.
type Include struct {
	kustfile.Entry
	Path   string // where it leads
	In     *kustfile.File
	Parent *Include // the entry that includes In; nil at the top
}

// Chain returns the entry and those that lead to it, the nearest first.
func (i *Include) Chain() (chain []*Include) {
	for ; i != nil; i = i.Parent {
		chain = append(chain, i)
	}
	return chain
}

// Below returns all that k includes on this disk, however deeply, in the order read.
func (all Inputs) Below(k *kustfile.File, parent *Include) (includes []*Include) {
	if k == nil || slices.ContainsFunc(parent.Chain(), func(above *Include) bool { return above.In == k }) {
		return nil
	}
	for _, ref := range k.Refs() {
		include := &Include{ref, k.Resolve(ref.Target), k, parent}
		includes = append(includes, include)
		if ref.Role.MayBeKustomization() {
			includes = append(includes, all.Below(all.KustomizationIn(include.Path), include)...)
		}
	}
	return includes
}
