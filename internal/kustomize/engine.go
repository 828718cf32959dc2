package kustomize

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize/pipeline"
	"kmt/internal/mask"
	"kmt/internal/parallel"
)

// An Engine runs builds. It and its Outputs may be used only inside WithSchema.
type Engine struct {
	builder *Builder
	alone   bool
	extra   []byte
}

// A Record is what one run of the engine read and warned of.
type Record struct {
	Dir      string // as it was given, without credentials
	Names    Namer
	Inputs   Inputs
	Warnings []diag.Diagnostic
	// History is set if Options.History was, and the pipeline did the build.
	History *history.Build
	// Fallback says why krusty did it instead, in words that can follow "because of".
	Fallback string
	// Lists is what patches did to lists. Only the pipeline sees that.
	pipeline.Lists
}

// A Loss is what a patch took from a list by replacing it.
type Loss = pipeline.Loss

// An Output is what one run of the engine made.
type Output struct {
	Record
	Resources resmap.ResMap

	split bool
}

// A Failure is a build that kustomize refused. Only package diagnose may show Err, which can quote a Secret.
type Failure struct {
	Record
	Err error
}

func (f *Failure) Error() string { return f.Dir + ": kustomize cannot build it" }

// Run builds dir. If the pipeline cannot, for any reason, krusty starts again and has the last word.
func (e Engine) Run(ctx context.Context, dir string, opts Options) (*Output, error) {
	opts.Fetcher = opts.Fetcher.ForBuild()
	files := e.newView(ctx, dir, opts)
	e.keepSchema(opts)
	local := dir
	// kustomize would clone a local directory with a name such as github.com/acme/shop.
	if !filepath.IsAbs(dir) && files.IsDir(dir) {
		local = "./" + dir
	}
	if err := kustfile.CheckRemote(local); err != nil {
		return nil, err
	}
	fallback := "--engine krusty"
	if opts.Engine != Krusty {
		output, err := files.run(false, func() (resmap.ResMap, error) { return e.runPipeline(files, local) })
		failure, failed := errors.AsType[*Failure](err)
		if !failed {
			return output, err
		}
		fallback = "something that the pipeline did not expect"
		if unsupported, ok := errors.AsType[pipeline.Unsupported](failure.Err); ok {
			fallback = unsupported.What
		}
		files = e.newView(ctx, dir, opts)
		files.readBefore(failure.Inputs)
		if err := e.resetSchema(); err != nil {
			return nil, err
		}
		e.keepSchema(opts)
	}
	files.Fallback = fallback
	output, err := files.run(true, func() (resmap.ResMap, error) { return files.runKrusty(local) })
	if err == nil && opts.Engine == Pipeline {
		return nil, diag.Position{File: files.Dir}.Errorf("only krusty can build this, because of %s", fallback)
	}
	return output, err
}

func (e Engine) newView(ctx context.Context, dir string, opts Options) *view {
	v := &view{FileSystem: opts.Files(), ctx: ctx, opts: opts, engine: e, served: map[string][]byte{}}
	v.Dir, v.Names = mask.URLs(dir), opts.Namer()
	if opts.Root != nil {
		v.Dir = v.Names.Name(dir)
	}
	return v
}

func (v *view) runKrusty(dir string) (resmap.ResMap, error) {
	v.local = newLocaliser(v)
	dir, v.refusal = v.local.base(dir)
	if v.refusal != nil {
		return nil, v.refusal
	}
	resources, err := krusty.MakeKustomizer(v.opts.krusty()).Run(v, dir)
	if err != nil {
		return nil, v.local.restoreMessage(err)
	}
	return resources, v.local.restoreOrigins(resources)
}

func (e Engine) runPipeline(files *view, dir string) (resources resmap.ResMap, err error) {
	opts, cache := files.opts, e.builder.bases
	// A build that runs alone starts from a fresh schema, on which a base that others built has left no mark.
	if e.alone || cache == nil {
		cache = pipeline.NewCache(false)
	}
	resources, files.History, err = pipeline.Build(files, dir, pipeline.Options{
		LoadAnywhere: opts.LoadAnywhere, ManagedByLabel: opts.ManagedByLabel, Plugins: opts.krusty().PluginConfig,
		Reorder: opts.Reorder != "", KeepOrder: opts.Reorder == krusty.ReorderOptionNone,
		History: opts.History, Cache: cache, Schema: string(e.extra), Warn: files.warn, ListRule: opts.ListRule,
		Lists: &files.Lists,
	})
	return resources, err
}

// run calls build while what it writes to the process's streams is captured.
func (v *view) run(isKrusty bool, build func() (resmap.ResMap, error)) (*Output, error) {
	resources, err := func() (resmap.ResMap, error) {
		defer v.capture(isKrusty)()
		return parallel.Try(build)
	}()
	// kustomize treats a refused read as a missing file, and may even carry on.
	if v.refusal != nil {
		return nil, v.refusal
	}
	if err != nil {
		return nil, v.failure(err)
	}
	return &Output{Record: v.Record, Resources: resources, split: v.opts.Split}, nil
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
