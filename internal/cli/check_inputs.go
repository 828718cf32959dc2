package cli

import (
	"kmt/internal/build"
	"kmt/internal/check"
	"kmt/internal/input"
	"kmt/internal/manifest"
)

// check reads or builds each source. One that fails does not stop the others.
func (o *checkOptions) check(streams Streams, settings check.Options, sources []input.Source) (*check.Report, error) {
	opts, err := o.build.options(streams)
	if err != nil {
		return nil, err
	}
	settings.CRDs = opts.Schema.CRDs()
	checker, loader := check.New(settings), streams.loader(opts, o.recursive)
	var parts []*check.Part
	var overlays []input.Source
	for _, source := range sources {
		if source.IsBuilt() {
			overlays = append(overlays, source)
		} else {
			parts = append(parts, checkFiles(checker, loader, source)...)
		}
	}

	tracer := &build.Tracer{Options: opts, Run: build.RunAmong}
	if len(overlays) == 1 {
		tracer.Run = build.Run
	}
	type outcome struct {
		part     *check.Part
		warnings []string
	}
	warned := map[string]bool{}
	err = eachRoot(streams, opts, overlays, func(source input.Source) outcome {
		trace, err := tracer.Trace(source.Path)
		// Among many overlays an empty one is a placeholder. Alone, it leaves nothing to look at.
		if err == nil && len(trace.Objects) == 0 && len(sources) == 1 && o.roots.base == "" {
			err = input.Empty(sources)
		}
		if err != nil {
			return outcome{part: check.Failed(source.Path, err)}
		}
		return outcome{checker.Build(trace), trace.Warnings}
	}, func(_ input.Source, done outcome) error {
		parts = append(parts, done.part)
		for _, warning := range done.warnings {
			if !warned[warning] {
				warned[warning] = true
				streams.warn(warning)
			}
		}
		return nil
	})
	return checker.Report(parts), err
}

func checkFiles(checker *check.Checker, loader *input.Loader, source input.Source) []*check.Part {
	var parts []*check.Part
	var docs []manifest.Document
	files := map[string][]byte{}
	err := loader.Each(source, func(name string, data []byte) error {
		more, err := manifest.Parse(name, data)
		if err != nil {
			parts = append(parts, check.Failed(name, err))
		}
		docs, files[name] = append(docs, more...), data
		return nil
	})
	if err == nil && parts == nil && len(manifest.Objects(docs)) == 0 {
		err = input.Empty([]input.Source{source})
	}
	if err != nil {
		parts = append(parts, check.Failed(source.Path, err))
	}
	return append(parts, checker.Files(docs, files))
}
