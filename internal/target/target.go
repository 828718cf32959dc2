// Package target says what kmt can render, and finds it in a repository: apps, root overlays and plain manifests.
package target

import (
	"context"
	"path/filepath"
	"time"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kustomize"
	"kmt/internal/kustomize/diagnose"
	"kmt/internal/kustomize/withschema"
	"kmt/internal/mask"
	"kmt/internal/parallel"
	"kmt/internal/provenance"
	"kmt/internal/repo"
	"kmt/internal/schema"
)

// Options say how to build a target.
type Options struct {
	kustomize.Options
	// Schema teaches the build about custom kinds. Without it, the build is stock kustomize's.
	Schema *schema.Set
	// KubeVersion and HelmTimeout are for the charts of apps. Each has a default.
	KubeVersion string
	HelmTimeout time.Duration
	// ClusterAPIs are those that a live cluster has for the charts of apps.
	ClusterAPIs []string
}

// A Target is one thing that gets deployed. To render an overlay differently, change a copy's Dir or Options.
type Target struct {
	Name string        // for reports
	Pos  diag.Position // where it is defined
	// App is set for any target but an overlay. To find an app is to render it, so the fields below do not apply.
	App *app.App

	Dir string // a directory or a git URL
	Options
	// Needs are what it reads. Only a selection works them out.
	Needs *repo.Needs
}

// Overlay returns the target that is kustomize build of dir.
func Overlay(dir string, opts Options) Target {
	name := mask.URLs(dir)
	return Target{Name: filepath.ToSlash(name), Pos: diag.Position{File: name}, Dir: dir, Options: opts}
}

// ofApp returns nil for nil.
func ofApp(a *app.App) *Target {
	if a == nil {
		return nil
	}
	return &Target{Name: a.FullName(), Pos: diag.Position{File: a.Path}, App: a}
}

// Render builds an overlay. Its error has a file and a line, and quotes no Secret.
func (t Target) Render(ctx context.Context, b *kustomize.Builder) (*kustomize.Result, error) {
	result, err := withschema.Build(ctx, b, t.Dir, t.Options.Options, t.Schema)
	if err != nil {
		return nil, diagnose.Explain(err)
	}
	result.Pos = t.Pos
	return result, nil
}

// Trace returns the objects of any target with their history. An app that kmt cannot render has none.
func (t Target) Trace(ctx context.Context, b *kustomize.Builder) (*provenance.Trace, error) {
	switch {
	case t.App != nil && t.App.IsRendered():
		return t.App.Trace(), nil
	case t.App != nil:
		return &provenance.Trace{}, t.App.Err
	}
	t.History = true
	result, err := t.Render(ctx, b)
	if err != nil {
		return nil, err
	}
	objects, err := result.Objects()
	if err != nil {
		return nil, err
	}
	return provenance.Of(result, objects, nil), nil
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
