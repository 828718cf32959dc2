// Package build runs kustomize's engine. No other package runs krusty or touches kyaml's global schema.
package build

import (
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provenance"

	"kmt/internal/kustfile"
)

// KustomizeVersion returns the release of kustomize that kmt embeds.
func KustomizeVersion() string { return provenance.GetProvenance().Semver() }

// Run builds the kustomization at dir, a folder or a git URL. It is safe to call from
// several goroutines, and its result does not depend on any other build.
func Run(dir string, opts Options) (*Result, error) {
	if err := kustfile.CheckRemote(dir); err != nil {
		return nil, err
	}
	if opts.Concurrent {
		result, err := run(dir, opts, shareSchema)
		if !errors.Is(err, errNeedsOwnSchema) {
			return result, err
		}
		opts.Concurrent = false
	}
	return run(dir, opts, ownSchema)
}

func run(dir string, opts Options, lockSchema func() (unlock func())) (*Result, error) {
	defer lockSchema()()
	files := newView(opts)
	result, err := recovering(func() (*Result, error) {
		resources, err := krusty.MakeKustomizer(opts.krusty()).Run(files, dir)
		if err != nil {
			return nil, err
		}
		return newResult(dir, resources, opts.Split)
	})
	// The engine takes a refused read for a missing file, and may even carry on.
	if files.refusal != nil {
		return nil, files.refusal
	}
	if err != nil {
		return nil, explain(dir, err, files.inputs)
	}
	result.Inputs = files.inputs
	return result, nil
}

// recovering turns a panic in the engine into an error.
func recovering[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize stopped: %v", cause)
		}
	}()
	return f()
}
