// Package build runs kustomize's engine. No other package runs krusty or touches kyaml's global schema.
package build

import (
	"errors"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/kustomize/api/resmap"

	"kmt/internal/kustfile"
	"kmt/internal/parallel"
)

// KustomizeVersion returns the release of kustomize that kmt embeds.
func KustomizeVersion() string { return provenance.GetProvenance().Semver() }

// Run builds the kustomization at dir, a folder or a git URL. It is safe to call from
// several goroutines, and its result does not depend on any other build.
func Run(dir string, opts Options) (*Result, error) {
	if err := kustfile.CheckRemote(engineName(dir, opts)); err != nil {
		return nil, err
	}
	if opts.Schema != nil {
		return runWithSchema(dir, opts)
	}
	return runLocked(opts, nil, func(opts Options) (*Result, error) {
		built, err := runEngine(dir, opts)
		if err != nil {
			return nil, err
		}
		return built.result(hasSchema)
	})
}

// engineName keeps the engine from cloning where a local folder has a name such as github.com/acme/shop.
func engineName(dir string, opts Options) string {
	if !filepath.IsAbs(dir) && opts.files().IsDir(dir) {
		return "./" + dir
	}
	return dir
}

// runLocked calls run with kyaml's global schema set to the builtin and extra.
func runLocked(opts Options, extra []byte, run func(Options) (*Result, error)) (*Result, error) {
	attempt := func(lock func([]byte) (func(), error)) (*Result, error) {
		unlock, err := lock(extra)
		if err != nil {
			return nil, err
		}
		defer unlock()
		return run(opts)
	}
	if opts.Concurrent {
		result, err := attempt(shareSchema)
		if !errors.Is(err, errNeedsOwnSchema) {
			return result, err
		}
		opts.Concurrent = false
	}
	return attempt(ownSchema)
}

// An output is what one run of the engine made. It may be used only while the schema is locked.
type output struct {
	dir       string
	opts      Options
	resources resmap.ResMap
	inputs    []Input
}

func runEngine(dir string, opts Options) (*output, error) {
	files := newView(opts)
	resources, err := recovering(func() (resmap.ResMap, error) {
		return krusty.MakeKustomizer(opts.krusty()).Run(files, engineName(dir, opts))
	})
	// The engine takes a refused read for a missing file, and may even carry on.
	if files.refusal != nil {
		return nil, files.refusal
	}
	if err != nil {
		return nil, explain(dir, err, files.inputs)
	}
	return &output{dir: dir, opts: opts, resources: resources, inputs: files.inputs}, nil
}

func (o *output) result(known listKnown) (*Result, error) {
	result, err := recovering(func() (*Result, error) {
		result, err := newResult(o.dir, o.resources, o.opts)
		if err == nil {
			result.Inputs, result.Warnings = o.inputs, append(losses(o.inputs), o.replacedContainers(known)...)
		}
		return result, err
	})
	if err != nil {
		return nil, explain(o.dir, err, o.inputs)
	}
	return result, nil
}

// recovering turns a panic in the engine into an error. Its text may quote a Secret, so it is for explain alone.
func recovering[T any](f func() (T, error)) (T, error) {
	result, err := parallel.Try(f)
	if panicked, ok := errors.AsType[*parallel.Panic](err); ok {
		err = fmt.Errorf("kustomize stopped: %v", panicked.Value)
	}
	return result, err
}
