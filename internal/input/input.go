// Package input applies the one rule for what a path on the command line means.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/target"
)

// Stdin is the file name that positions in standard input carry.
const Stdin = "<stdin>"

// A Mode says how a path was given.
type Mode int

// The modes.
const (
	Positional Mode = iota // built if it has a kustomization, else read
	Files                  // -f: never built
	Kustomize              // -k: always built
)

// A Source is one path from the command line. "-" is standard input.
type Source struct {
	Path string
	Mode Mode
}

// Sources gives each path the same mode.
func Sources(mode Mode, paths ...string) []Source {
	sources := make([]Source, len(paths))
	for i, path := range paths {
		sources[i] = Source{Path: path, Mode: mode}
	}
	return sources
}

// String names the source in a message.
func (s Source) String() string {
	if s.Path == "-" {
		return "standard input"
	}
	if s.Mode == Files && kustfile.IsHTTP(s.Path) {
		return nameOf(s.Path)
	}
	return mask.URLs(s.Path)
}

// IsBuilt reports whether the source is a kustomization.
func (s Source) IsBuilt() bool {
	if s.Mode != Positional || s.Path == "-" {
		return s.Mode == Kustomize
	}
	if _, err := os.Lstat(s.Path); err != nil {
		return kustfile.IsRemote(s.Path)
	}
	_, found := kustfile.Find(s.Path)
	return found
}

// A Loader reads sources.
type Loader struct {
	Build     target.Options
	Recursive bool
	Stdin     io.Reader
	Log       *diag.Log
	// ForKubectl says that kubectl is to read the same files, and warns where it would read them otherwise.
	ForKubectl bool
	// Skipped gathers what was passed over in directories of manifests.
	Skipped []diag.Skipped

	stdinRead bool
}

// Objects returns the objects of all sources, in order, for a diff. Finding none is an error.
func (l *Loader) Objects(ctx context.Context, sources ...Source) ([]*manifest.Object, error) {
	var objects []*manifest.Object
	for _, source := range sources {
		more, err := l.objects(ctx, source)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	if len(objects) == 0 {
		return nil, cmp.Or(l.aboveOverlays(ctx, sources), l.Empty(sources))
	}
	return objects, nil
}

func (l *Loader) objects(ctx context.Context, source Source) ([]*manifest.Object, error) {
	if !source.IsBuilt() {
		docs, err := l.Documents(ctx, source)
		return manifest.Objects(docs), err
	}
	result, err := l.build(ctx, source.Path)
	if err != nil {
		return nil, err
	}
	return result.Objects()
}

// Empty returns the error for sources that hold no objects.
func (l *Loader) Empty(sources []Source) error {
	message := "the input holds no objects"
	if len(sources) == 1 {
		message = fmt.Sprintf("%s holds no objects", sources[0])
	}
	for _, skipped := range l.Skipped {
		message += "\n" + skipped.Line("not read")
	}
	return errors.New(message)
}

func (l *Loader) build(ctx context.Context, dir string) (*kustomize.Result, error) {
	result, err := target.Overlay(dir, l.Build).Render(ctx, kustomize.NewBuilder(1))
	if err == nil {
		l.Log.Add(result.Warnings...)
	}
	return result, err
}

// Documents returns a source's objects with their text.
func (l *Loader) Documents(ctx context.Context, source Source) ([]manifest.Document, error) {
	var docs []manifest.Document
	err := l.Each(ctx, source, func(name string, data []byte) error {
		more, err := manifest.Parse(name, data)
		docs = append(docs, more...)
		if err == nil && l.ForKubectl && manifest.KubectlMisreads(data) {
			l.Log.Add(diag.Position{File: name}.Warningf("kubectl-misreads", "kubectl apply would refuse this file or "+
				"drop part of it, as it ends a document only at a line of ---; pipe it through kmt sort"))
		}
		return err
	})
	if source.IsBuilt() {
		for _, object := range manifest.Objects(docs) {
			object.Pos.Line = 0 // a line of output that the user has never seen
		}
	}
	return docs, err
}

// Each calls use with the content of each file in a source. A kustomization counts as one file: its output.
func (l *Loader) Each(ctx context.Context, source Source, use func(name string, data []byte) error) error {
	read := func(name string, data []byte, err error) error {
		if err != nil {
			return err
		}
		return use(name, data)
	}
	switch {
	case source.IsBuilt():
		result, err := l.build(ctx, source.Path)
		if err != nil {
			return err
		}
		data, err := result.YAML()
		return read(source.Path, data, err)
	case kustfile.IsHTTP(source.Path):
		return read(l.fetch(ctx, source.Path))
	case source.Path == "-":
		if l.stdinRead {
			return errors.New("standard input can be read only once")
		}
		l.stdinRead = true
		data, err := manifest.ReadAll(Stdin, l.Stdin)
		return read(Stdin, data, err)
	}
	files, others, err := manifestFiles(source.Path, l.Recursive)
	if err != nil {
		return err
	}
	l.noteSkipped(ctx, source.Path, others)
	for _, file := range files {
		if kustfile.IsKustomization(file) && file != source.Path {
			l.Log.Add(diag.Position{File: file}.Warningf("not-built", "not built: its directory is read as plain manifests"))
			continue
		}
		data, err := manifest.ReadFile(file)
		if err := read(file, data, err); err != nil {
			return err
		}
	}
	return nil
}
