package build

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// An Input is a file that a build read.
type Input struct {
	Path string // absolute
	Data []byte
	// Kustomization is set for a kustomization file that parses. Hooks' edits do not show in it.
	Kustomization *kustfile.File

	loss string // a warning, if the engine passed over part of it
}

// A view is the file system that the engine sees. Local files and cloned ones pass
// through it; files fetched by HTTP, and the output of Helm and plugins, do not.
type view struct {
	filesys.FileSystem
	opts    Options
	here    string // the working folder, which is slow to ask for
	served  map[string][]byte
	inputs  []Input // in the order read
	uses    uses
	refusal error
}

func newView(opts Options) *view {
	v := &view{FileSystem: opts.files(), opts: opts, served: map[string][]byte{}}
	v.here, _ = os.Getwd()
	return v
}

func (v *view) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, ok := v.served[path]; ok {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return v.FileSystem.CleanedAbs(path)
}

func (v *view) ReadFile(path string) ([]byte, error) {
	if v.refusal != nil {
		return nil, v.refusal
	}
	if data, ok := v.served[path]; ok {
		return data, nil
	}
	data, err := v.FileSystem.ReadFile(path)
	if len(data) > manifest.MaxFileSize { // Options.FS need not have a limit of its own
		err = manifest.FileError(path, manifest.ErrTooLarge)
	}
	if failed, ok := errors.AsType[*manifest.Error](err); ok && isRefusedRead(err) {
		v.refusal = manifest.FileError(Shorten(failed.Pos.File), failed.Err)
	}
	if err != nil {
		return nil, err
	}
	data, v.refusal = v.admit(path, data)
	return data, v.refusal
}

func isRefusedRead(err error) bool {
	return errors.Is(err, manifest.ErrTooLarge) || errors.Is(err, manifest.ErrNotRegular) || errors.Is(err, fs.ErrPermission)
}

// admit checks a file, and returns what the engine is to see of it.
func (v *view) admit(path string, data []byte) ([]byte, error) {
	input, err := v.inspect(path, data)
	if err != nil {
		return nil, err
	}
	v.inputs = append(v.inputs, input)
	if input.Kustomization == nil {
		return data, nil
	}
	for _, ref := range input.Kustomization.Refs() {
		if err := kustfile.CheckRemote(ref.Target); err != nil && ref.Role.MayBeKustomization() {
			return nil, &manifest.Error{Pos: input.Kustomization.Pos(ref.Field), Err: err}
		}
	}
	file := input.Kustomization
	if len(v.opts.Hooks) > 0 {
		if file, data, err = v.runHooks(path, data); err != nil {
			return nil, err
		}
	}
	if v.opts.Concurrent && len(file.OpenAPI) > 0 {
		return nil, errNeedsOwnSchema
	}
	return data, nil
}

// inspect holds a file that the engine will parse to the limits, and notes what the file names.
func (v *view) inspect(path string, data []byte) (Input, error) {
	input, name := Input{Path: path, Data: data}, shortenFrom(v.here, path)
	err, warning := checkLimits(name, data), ""
	if err == nil {
		warning = dropped(v.asWritten(path, name, data))
	}
	// Few files would be treated differently as a generator's, and finding out is slow.
	matters := err != nil || warning != "" || kustfile.IsKustomization(path) && slices.ContainsFunc(v.uses.copied, kustfile.IsKustomization)
	if matters && v.uses.onlyCopies(v.FileSystem, path) {
		return input, nil
	}
	if err != nil {
		return input, err
	}
	input.loss = warning
	if kustfile.IsKustomization(path) {
		input.Kustomization, _ = kustfile.Parse(name, data) // the engine meets the same error
	}
	if input.Kustomization != nil {
		input.loss = cmp.Or(input.loss, laterDocuments(name, data))
		return input, v.uses.addKustomization(path, input.Kustomization)
	}
	err = v.uses.addPlugins(name, data, func(pos manifest.Position) manifest.Position { return pos })
	if err != nil && v.uses.onlyCopies(v.FileSystem, path) {
		err = nil
	}
	return input, err
}

func (v *view) runHooks(path string, data []byte) (*kustfile.File, []byte, error) {
	file, err := kustfile.Parse(Shorten(path), data)
	if err != nil {
		return nil, nil, err
	}
	serve := func(name string, content []byte) { v.served[filepath.Join(filepath.Dir(path), name)] = content }
	for _, hook := range v.opts.Hooks {
		edited, err := hook(file, serve)
		if err == nil && edited {
			data, err = file.JSON()
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return file, data, nil
}
