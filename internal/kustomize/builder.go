// Package kustomize runs kustomize's engine. No other package runs krusty.
//
// Its errors are raw, and may quote a Secret: see Failure.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/kustomize/api/resmap"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/mask"
	"kmt/internal/parallel"
)

// Version returns the release of kustomize that kmt embeds.
func Version() string { return provenance.GetProvenance().Semver() }

// A Builder builds kustomizations, from any number of goroutines. No build changes the result of another.
type Builder struct {
	// cache is nil for a single build. That build also runs alone, as it may never need the builtin schema parsed.
	cache *cache
}

// NewBuilder returns a Builder for about that many builds.
func NewBuilder(builds int) *Builder {
	if builds <= 1 {
		return &Builder{}
	}
	return &Builder{newCache()}
}

// Build builds the kustomization at dir, a directory or a git URL.
// Each inspect may look at the engine's own output, and add warnings to it.
func (b *Builder) Build(ctx context.Context, dir string, opts Options, inspect ...func(*Output)) (*Result, error) {
	return b.WithSchema(nil, func(engine Engine) (*Result, error) {
		output, err := engine.Run(ctx, dir, opts)
		if err != nil {
			return nil, err
		}
		for _, look := range inspect {
			look(output)
		}
		return output.Result()
	})
}

// ErrMustRunAlone stops a build that changes kyaml's schema or pulls a chart. WithSchema then starts it again.
var ErrMustRunAlone = errors.New("this build cannot overlap another")

// WithSchema calls work while kyaml's global schema is the builtin one plus extra, a swagger document or nil.
func (b *Builder) WithSchema(extra []byte, work func(Engine) (*Result, error)) (*Result, error) {
	attempt := func(alone bool, lock func([]byte) (func(), error)) (*Result, error) {
		unlock, err := lock(extra)
		if err != nil {
			return nil, err
		}
		defer unlock()
		return work(Engine{b.cache, alone})
	}
	if b.cache != nil || extra != nil {
		result, err := attempt(false, shareSchema)
		if !errors.Is(err, ErrMustRunAlone) {
			return result, err
		}
	}
	return attempt(true, ownSchema)
}

// An Engine runs krusty. It and its Outputs may be used only inside WithSchema.
type Engine struct {
	cache *cache
	alone bool
}

// A Record is what one run of the engine read and warned of.
type Record struct {
	Dir      string // as it was given, without credentials
	Names    Namer
	Inputs   Inputs
	Warnings []diag.Diagnostic
}

// An Output is what one run of the engine made.
type Output struct {
	Record
	Resources resmap.ResMap

	split bool
	cache *cache
}

// A Failure is a build that kustomize refused. Only package diagnose may show Err, which can quote a Secret.
type Failure struct {
	Record
	Err error
}

func (f *Failure) Error() string { return f.Dir + ": kustomize cannot build it" }

// Run builds dir once.
func (e Engine) Run(ctx context.Context, dir string, opts Options) (*Output, error) {
	files := newView(ctx, opts, e.alone)
	files.Dir = mask.URLs(dir)
	// kustomize would clone a local directory with a name such as github.com/acme/shop.
	if !filepath.IsAbs(dir) && files.IsDir(dir) {
		dir = "./" + dir
	}
	if err := kustfile.CheckRemote(dir); err != nil {
		return nil, err
	}
	resources, err := func() (resmap.ResMap, error) {
		defer files.capture()()
		return parallel.Try(func() (resmap.ResMap, error) { return krusty.MakeKustomizer(opts.krusty()).Run(files, dir) })
	}()
	// kustomize treats a refused read as a missing file, and may even carry on.
	if files.refusal != nil {
		return nil, files.refusal
	}
	if err != nil {
		return nil, files.failure(err)
	}
	return &Output{Record: files.Record, Resources: resources, split: opts.Split, cache: e.cache}, nil
}

// failure wraps an error or panic of the engine. A panic with a Diagnostic is kmt's own way to stop a build.
func (r Record) failure(err error) error {
	if panicked, ok := errors.AsType[*parallel.Panic](err); ok {
		if own, ok := panicked.Value.(diag.Diagnostic); ok {
			return own.At(diag.Position{File: r.Dir})
		}
		err = fmt.Errorf("kustomize crashed: %v", panicked.Value)
	}
	return &Failure{r, err}
}
