package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"kmt/internal/build"
	"kmt/internal/check"
	"kmt/internal/input"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
)

// check reads or builds each source. One that fails does not stop the others.
func (o *checkOptions) check(ctx context.Context, streams Streams, settings check.Options, sources []input.Source) (*check.Report, error) {
	opts, err := o.build.options(streams)
	if err != nil {
		return nil, err
	}
	crds, err := o.readCRDs(streams)
	if err != nil {
		return nil, err
	}
	settings.CRDs = slices.Concat(opts.Schema.CRDs(), crds)
	checker, loader := check.New(settings), streams.loader(opts, o.recursive)
	var parts []*check.Part
	var overlays []input.Source
	for _, source := range sources {
		if source.IsBuilt() {
			overlays = append(overlays, source)
		} else {
			more, err := parallel.Try(func() ([]*check.Part, error) { return checkFiles(checker, loader, source), nil })
			if err != nil {
				more = []*check.Part{check.Failed(source.Path, err)}
			}
			parts = append(parts, more...)
		}
	}

	opts = forManyBuilds(opts)
	tracer := &build.Tracer{Options: opts, Run: build.RunAmong}
	if len(overlays) == 1 {
		tracer.Run = build.Run
	}
	type outcome struct {
		part     *check.Part
		warnings []string
	}
	warn := streams.warnOnce()
	err = eachRoot(ctx, streams, opts, overlays, func(source input.Source) (outcome, error) {
		trace, err := tracer.Trace(source.Path)
		// Among many overlays an empty one is a placeholder. Alone, it leaves nothing to look at.
		if err == nil && len(trace.Objects) == 0 && len(sources) == 1 && o.roots.base == "" {
			err = loader.Empty(sources)
		}
		if err != nil {
			return outcome{}, err
		}
		return outcome{checker.Build(trace), trace.Warnings}, nil
	}, func(source input.Source, done outcome, err error) error {
		if err != nil {
			done.part = check.Failed(source.Path, err)
		}
		parts = append(parts, done.part)
		warn(done.warnings)
		return nil
	})
	found := checker.Report(parts)
	found.Skipped = loader.Skipped
	return found, err
}

// readCRDs reads the sources of --crds as if --schema had named them, and keeps the CRDs alone.
func (o *checkOptions) readCRDs(streams Streams) ([]*manifest.Object, error) {
	var crds []*manifest.Object
	for _, source := range o.crds {
		flags := o.build
		flags.schemas = []string{source}
		opts, err := flags.options(streams)
		if err != nil {
			return nil, err
		}
		if len(opts.Schema.CRDs()) == 0 {
			return nil, fmt.Errorf("--crds: %s holds no CustomResourceDefinition", source)
		}
		crds = append(crds, opts.Schema.CRDs()...)
	}
	return crds, nil
}

func checkFiles(checker *check.Checker, loader *input.Loader, source input.Source) []*check.Part {
	var parts []*check.Part
	var docs []manifest.Document
	files := map[string][]byte{}
	err := loader.Each(source, func(name string, data []byte) error {
		more, err := manifest.Parse(name, data)
		if err != nil && kustfile.IsKustomization(name) {
			err = manifest.Position{File: name}.Errorf("this is a kustomization, not a manifest; name its folder to check its build")
		}
		if err != nil {
			parts = append(parts, check.Failed(name, err))
		}
		docs, files[name] = append(docs, more...), data
		return nil
	})
	if err == nil && parts == nil && len(manifest.Objects(docs)) == 0 {
		err = fmt.Errorf("%s holds no objects", source)
		if info, _ := os.Stat(source.Path); info != nil && info.IsDir() && !loader.Recursive {
			err = fmt.Errorf("%w; pass --all for the overlays below it, or -R for the files", err)
		}
	}
	if err != nil {
		parts = append(parts, check.Failed(source.Path, err))
	}
	return append(parts, checker.Files(docs, files))
}
