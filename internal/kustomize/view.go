package kustomize

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/source"
)

// A view is the file system that the engine sees. Local files and cloned ones pass
// through it. The output of Helm and plugins does not.
type view struct {
	filesys.FileSystem
	Record
	ctx    context.Context
	opts   Options
	engine Engine
	// local is set for krusty.
	local   *localiser
	served  map[string][]byte
	roles   roles
	refusal error
	// earlier holds what an earlier attempt read, since a pipe can be read only once.
	earlier map[string][][]byte

	// The lock of process guards these.
	logPos diag.Position
	logged []diag.Diagnostic
}

func (v *view) readBefore(inputs Inputs) {
	v.earlier = map[string][][]byte{}
	for _, in := range inputs {
		v.earlier[in.Path] = append(v.earlier[in.Path], in.Data)
	}
}

func (v *view) isRoot(path string) bool { return v.opts.Root != nil && v.opts.Root.Path == path }

func (v *view) read(path string) ([]byte, error) {
	if v.isRoot(path) {
		return []byte(v.opts.Root.Chunk.Text), nil
	}
	if earlier := v.earlier[path]; len(earlier) > 0 {
		v.earlier[path] = earlier[1:]
		return earlier[0], nil
	}
	return v.FileSystem.ReadFile(path)
}

func (v *view) Checkpoint() (restore func()) {
	record, roles := v.Record, v.roles
	return func() { v.Record, v.roles = record, roles }
}

func (v *view) Decode(data []byte) (*types.Kustomization, error) {
	var k types.Kustomization
	switch last := v.Inputs[len(v.Inputs)-1]; {
	case last.Kustomization == nil:
		return &k, k.Unmarshal(data)
	case bytes.Equal(last.Data, data):
		return &last.Kustomization.Kustomization, nil
	}
	return &k, json.Unmarshal(data, &k) // it has been edited, and printed as JSON
}

type parsedKey struct{ path, name, text string }

// parse returns a kustomization that other builds share, or nil if it has an error, which the engine gets too.
func (v *view) parse(in Input) *kustfile.File {
	if v.isRoot(in.Path) {
		return v.opts.Root
	}
	key, parsed := parsedKey{in.Path, in.Name, string(in.Data)}, v.engine.builder.parsed
	if file, ok := parsed.Get(key); ok {
		return file.(*kustfile.File)
	}
	file, _ := kustfile.Parse(in.Path, in.Name, in.Data)
	parsed.Add(key, file)
	return file
}

// servedAt returns a file that is on no disk.
func (v *view) servedAt(path string) (data []byte, found bool) {
	if d, isDownload := v.local.downloadAt(path); isDownload {
		return d.data, true
	}
	data, found = v.served[path]
	return data, found
}

// CleanedAbs keeps the name of a kustomization that is a symbolic link. Under its target's name no hook would see it.
func (v *view) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	own := filesys.ConfirmedDir(filepath.Dir(path))
	if _, ok := v.servedAt(path); ok {
		return own, filepath.Base(path), nil
	}
	dir, file, err := v.FileSystem.CleanedAbs(path)
	if err == nil && file != "" && kustfile.IsKustomization(path) && dir.HasPrefix(own) {
		return own, filepath.Base(path), nil
	}
	return dir, file, err
}

func (v *view) ReadFile(path string) ([]byte, error) {
	if v.refusal == nil {
		v.refusal = v.ctx.Err()
	}
	if data, ok := v.servedAt(path); ok || v.refusal != nil {
		return data, v.refusal
	}
	data, err := v.read(path)
	if len(data) > manifest.MaxFileSize { // Options.FS need not have a limit of its own
		err = manifest.ErrTooLarge
	}
	for _, refusal := range []error{manifest.ErrTooLarge, manifest.ErrNotRegular, fs.ErrPermission} {
		if errors.Is(err, refusal) {
			v.refusal = diag.Of(err).At(diag.Position{File: v.Names.Name(path)})
		}
	}
	if err != nil {
		return nil, err
	}
	data, v.refusal = v.admit(Input{Path: path, Name: v.Names.Name(path), Data: data})
	return data, v.refusal
}

// admit checks a file, and returns what the engine is to see of it.
func (v *view) admit(input Input) (data []byte, err error) {
	input.Kustomization, err = v.inspect(input)
	if err != nil {
		return nil, err
	}
	v.Inputs = append(v.Inputs, input)
	file, data := input.Kustomization, input.Data
	if file == nil {
		return v.local.rewrite(input, nil, data)
	}
	if v.isRoot(input.Path) {
		v.Inputs[len(v.Inputs)-1].Name = file.Name
		data, err = file.JSON()
		if err != nil {
			return nil, err
		}
	}
	for _, ref := range file.Refs() {
		if err := kustfile.CheckRemote(ref.Target); err != nil && ref.Role.MayBeKustomization() {
			return nil, ref.Pos().Errorf("%w", err)
		}
	}
	v.Warnings = append(v.Warnings, file.Deprecations()...)
	if len(v.opts.Hooks) > 0 {
		file, data, err = v.runHooks(input, data)
		if err != nil {
			return nil, err
		}
	}
	// For two overlays of one base, helm would unpack the same chart into the same directory.
	pulls := v.opts.RunsHelm() && slices.ContainsFunc(file.Charts(), func(c kustfile.Chart) bool {
		return c.Repo != "" && !source.IsChartRepository(c.Repo)
	})
	if !v.engine.alone && (len(file.OpenAPI) > 0 || pulls) {
		return nil, ErrMustRunAlone
	}
	v.expectLog(input.Kustomization)
	return v.local.rewrite(input, file, data)
}

// inspect checks a file that the engine will parse against the limits.
// It returns the kustomization that the file is, or nil.
func (v *view) inspect(in Input) (file *kustfile.File, err error) {
	warnings, err := checkFile(in.Name, in.Data)
	if err == nil && kustfile.IsKustomization(in.Path) {
		file = v.parse(in)
	}
	if err == nil && file == nil {
		err = v.roles.addPlugins(in.Name, in.Data, nil)
	}
	// Few files would be treated differently as a generator's data, and finding out is slow.
	matters := err != nil || warnings != nil || file != nil && v.roles.copiesKustomization
	if matters && v.roles.isOnlyData(v.FileSystem, in.Path) {
		return nil, nil
	}
	if file != nil && warnings == nil {
		warnings = laterDocuments(in.Name, in.Data)
	}
	v.Warnings = append(v.Warnings, warnings...)
	if file != nil {
		err = v.roles.addKustomization(file)
	}
	return file, err
}

// runHooks gives the hooks a copy of a kustomization, of which the engine would otherwise see data.
func (v *view) runHooks(in Input, data []byte) (file *kustfile.File, _ []byte, err error) {
	file, err = in.Kustomization.Clone()
	if err != nil {
		return nil, nil, err
	}
	file.IsRoot = len(v.Inputs) == 1
	serve := func(name string, content []byte) { v.served[file.Join(name)] = content }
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
