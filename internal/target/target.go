// Package target says what kmt can render, and finds it in a repository. Root overlays are the one kind so far.
package target

import (
	"context"
	"path/filepath"

	"kmt/internal/diag"
	"kmt/internal/kustomize"
	"kmt/internal/kustomize/diagnose"
	"kmt/internal/kustomize/withschema"
	"kmt/internal/mask"
	"kmt/internal/parallel"
	"kmt/internal/repo"
	"kmt/internal/schema"
)

// Options say how to build a target.
type Options struct {
	kustomize.Options
	// Schema teaches the build about custom kinds. Without it, the build is stock kustomize's.
	Schema *schema.Set
}

// A Target is one thing that gets deployed. To render it differently, change a copy's Dir or Options.
type Target struct {
	Name string        // for reports
	Pos  diag.Position // where it is defined
	Dir  string        // a directory or a git URL
	Options
	// Needs are what it reads. Only a selection against a revision works them out.
	Needs *repo.Needs

	render func(context.Context, *kustomize.Builder, Target) (*kustomize.Result, error)
}

// Overlay returns the target that is kustomize build of dir.
func Overlay(dir string, opts Options) Target {
	name := mask.URLs(dir)
	return Target{Name: filepath.ToSlash(name), Pos: diag.Position{File: name}, Dir: dir, Options: opts, render: build}
}

func build(ctx context.Context, b *kustomize.Builder, t Target) (*kustomize.Result, error) {
	return withschema.Build(ctx, b, t.Dir, t.Options.Options, t.Schema)
}

// Render returns the target's objects. Its error has a file and a line, and quotes no Secret.
func (t Target) Render(ctx context.Context, b *kustomize.Builder) (*kustomize.Result, error) {
	result, err := t.render(ctx, b, t)
	if err != nil {
		return nil, diagnose.Explain(err)
	}
	result.Pos = t.Pos
	return result, nil
}

// Reason words an error of the target for a place that has already named it.
func (t Target) Reason(err error) string {
	if d := diag.Of(err); d.Pos == t.Pos {
		return d.Message
	}
	return err.Error()
}

// A Progress is told how far a long run has come. A total of 0 asks it to clear its line, as output may follow.
type Progress func(done, total int)

// Each runs work for each item on all cores, and use for each result in order. progress may be nil.
func Each[I, R any](
	ctx context.Context, items []I, progress Progress, work func(I) (R, error), use func(I, R, error) error,
) error {
	if progress == nil {
		progress = func(int, int) {}
	}
	defer progress(0, 0)
	done := 0
	return parallel.InOrder(items, work, func(item I, result R, err error) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		done++
		progress(0, 0)
		defer progress(done, len(items))
		return use(item, result, err)
	})
}
