// Package kustomize runs builds: in the pipeline if it can, and otherwise in krusty, which no other package runs.
//
// Its errors are raw, and may quote a Secret: see Failure.
package kustomize

import (
	"context"
	"errors"

	"k8s.io/utils/lru"
	"sigs.k8s.io/kustomize/api/provenance"

	"kmt/internal/kustomize/pipeline"
)

// Version returns the release of kustomize that kmt embeds.
func Version() string { return provenance.GetProvenance().Semver() }

// A Builder builds kustomizations, from any number of goroutines. No build changes the result of another.
type Builder struct {
	// bases is nil for a single build. That build also runs alone, as it may never need the builtin schema parsed.
	bases *pipeline.Cache
	// parsed holds the latest kustomizations, by parsedKey.
	parsed *lru.Cache
}

// NewBuilder returns a Builder for about that many builds.
func NewBuilder(builds int) *Builder {
	const kustomizations = 10_000
	b := &Builder{parsed: lru.New(kustomizations)}
	if builds > 1 {
		b.bases = pipeline.NewCache(true)
	}
	return b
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
		return work(Engine{b, alone, extra})
	}
	if b.bases != nil || extra != nil {
		result, err := attempt(false, shareSchema)
		if !errors.Is(err, ErrMustRunAlone) {
			return result, err
		}
	}
	return attempt(true, ownSchema)
}
