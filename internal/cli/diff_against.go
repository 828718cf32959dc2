package cli

import (
	"fmt"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/input"
	"kmt/internal/report"
)

// withFiles compares the input with other manifests, or with its own build by stock kustomize.
func (o *diffOptions) withFiles(streams Streams, sources []input.Source) (*report.Diff, error) {
	opts, err := o.build.options(streams)
	if err != nil {
		return nil, err
	}
	result := &report.Diff{New: describe(sources), SawDeletions: true}
	oldSources := input.Sources(input.Positional, o.against)
	result.Old = describe(oldSources)
	if o.againstStock {
		if !sources[0].IsBuilt() {
			return nil, usagef("--against-stock needs a kustomization, and %s is not built", result.New)
		}
		oldSources, result.Old = sources, "its build by stock kustomize"
	}

	loader := streams.loader(opts, o.recursive)
	after, err := loader.Objects(sources...)
	if err != nil {
		return nil, err
	}
	if o.againstStock {
		loader.Build.Schema = nil
		loader.Warn = func(string) {} // it would advise --schema
	}
	before, err := loader.Objects(oldSources...)
	if err != nil && o.againstStock {
		return nil, fmt.Errorf("%s builds only with --schema, so there is nothing to compare it with. Without it:\n%w", result.New, err)
	} else if err != nil {
		return nil, err
	}
	o.pairing.AcrossNamespaces = true
	changes := diff.Between(before, after, o.pairing, o.compare)
	if changes == nil {
		return nil, o.matchesNothing()
	}
	result.Skipped = loader.Skipped
	result.Sections = []report.Section{{Changes: changes}}
	return result, nil
}

func describe(sources []input.Source) string {
	var names []string
	for _, source := range sources {
		names = append(names, source.String())
	}
	return strings.Join(names, ", ")
}
