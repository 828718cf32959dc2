package check

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"kmt/internal/catalog"
	"kmt/internal/kinds"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/target"
)

// checkWaiting runs the rules on the custom resources that have no CRD in their own build or cluster. They take one
// from any other target, checked or not, or else from a live cluster, or else a JSON Schema.
func (c *checker) checkWaiting(ctx context.Context, b *kustomize.Builder, inputs Inputs) error {
	var waiting []*checkedObject
	var deployed, loose []definitions
	for _, in := range c.inputs {
		waiting = append(waiting, in.waiting...)
		if in.isLoose {
			loose = append(loose, in.definitions)
		} else {
			deployed = append(deployed, in.definitions)
		}
	}
	if waiting == nil {
		return nil
	}
	others, err := c.definitionsAmong(ctx, b, inputs.Bystanders)
	if err != nil {
		return err
	}
	pool, ofLoose, live := pooled(append(deployed, others...)), pooled(loose), definitionsIn(c.LiveCRDs)
	for _, o := range waiting {
		kind := o.GroupVersionKind().GroupKind()
		o.definition = cmp.Or(pool[kind], live[kind])
		if o.in.isLoose {
			o.definition = cmp.Or(ofLoose[kind], o.definition)
		}
	}
	schemas := c.jsonSchemas(ctx, &catalog.Catalog{Options: c.Catalog, Fetchers: inputs.fetchers, Review: inputs.review},
		slices.DeleteFunc(waiting, func(o *checkedObject) bool { return o.definition != nil }))
	for i, err := range parallel.Each(ctx, runtime.GOMAXPROCS(0), c.inputs, func(_ int, in *checkedInput) (first error) {
		for _, o := range in.waiting {
			if schema := schemas[o]; schema != nil {
				first = cmp.Or(first, o.useJSONSchema(schema))
			} else {
				o.useDefinition(o.definition)
			}
			o.runRules()
		}
		return first
	}) {
		c.add(c.inputs[i].overlay, nil, err)
	}
	return nil
}

// definitionsAmong returns the CRDs of the targets that are not being checked, so that a part of a repository gets the
// verdict that the whole would. Of the overlays, it builds only those that could have one.
func (c *checker) definitionsAmong(
	ctx context.Context, b *kustomize.Builder, bystanders []target.Target,
) (found []definitions, _ error) {
	var mentions memo.Map[string, bool]
	mentionsCRD := func(path string) bool {
		does, _ := mentions.Get(path, func() (bool, error) {
			data, _ := manifest.ReadRegular(path) // it may be a directory, or be missing
			return strings.Contains(manifest.Whole(path, data).Text, kinds.CRD.Kind), nil
		})
		return does
	}
	err := target.Each(ctx, bystanders, c.Progress, func(t target.Target) (definitions, error) {
		if t.App != nil {
			return definitionsIn(t.App.Objects), nil
		} else if n := t.Needs; n.URLs == nil && !n.Helm && !n.Plugins && !slices.ContainsFunc(n.Paths, mentionsCRD) {
			return nil, nil
		}
		result, err := t.Render(ctx, b)
		if err != nil {
			return nil, err
		}
		objects, err := result.Objects()
		return definitionsIn(objects), err
	}, func(_ target.Target, set definitions, _ error) error {
		found = append(found, set) // one that does not build has none, and is no concern of this run
		return nil
	})
	return found, err
}
