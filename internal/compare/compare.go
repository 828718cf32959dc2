// Package compare diffs the manifests that a command line names: with other manifests, or with a cluster.
// Package review does the same for a git revision.
package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kmt/internal/cluster"
	"kmt/internal/diff"
	"kmt/internal/input"
	"kmt/internal/manifest"
	"kmt/internal/predict"
)

// A Comparer holds the new side of a diff, and how to compare it.
type Comparer struct {
	Loader  *input.Loader
	Sources []input.Source
	Options diff.Options
}

// WithFiles compares the new side with the overlay, directory or file at old.
func (c Comparer) WithFiles(ctx context.Context, old input.Source) (*diff.Result, error) {
	return c.offline(ctx, old.String(), func() ([]*manifest.Object, error) { return c.Loader.Objects(ctx, old) })
}

// WithStock compares a build under --schema with the same build by stock kustomize.
func (c Comparer) WithStock(ctx context.Context) (*diff.Result, error) {
	return c.offline(ctx, "its build by stock kustomize", func() ([]*manifest.Object, error) {
		stock := input.Loader{Build: c.Loader.Build} // with no Log, as its warnings would advise --schema
		stock.Build.Schema = nil
		before, err := stock.Objects(ctx, c.Sources...)
		if err != nil {
			err = fmt.Errorf("%s builds only with --schema, so there is nothing to compare it with. Without it:\n%w",
				c.Sources[0], err)
		}
		return before, err
	})
}

func (c Comparer) offline(
	ctx context.Context, old string, read func() ([]*manifest.Object, error),
) (*diff.Result, error) {
	after, err := c.Loader.Objects(ctx, c.Sources...)
	if err != nil {
		return nil, err
	}
	before, err := read()
	if err != nil {
		return nil, err
	}
	c.Options.AcrossNamespaces = true
	changes := diff.Between(before, after, c.Options)
	if changes == nil {
		return nil, c.Options.NoMatch()
	}
	var names []string
	for _, source := range c.Sources {
		names = append(names, source.String())
	}
	return &diff.Result{
		Old: old, New: strings.Join(names, ", "), Sections: []diff.Section{{Changes: changes}},
		SawDeletions: true, Skipped: c.Loader.Skipped,
	}, nil
}

// WithCluster predicts the apply of the new side. It connects only once that has been read.
func (c Comparer) WithCluster(
	ctx context.Context, connect func() (*cluster.Connection, error), apply predict.Options,
) (*diff.Result, error) {
	c.Loader.ForKubectl = true
	desired, err := c.Loader.Objects(ctx, c.Sources...)
	if err != nil {
		return nil, err
	}
	// kubectl apply -l sends only the objects that match. A label that the applier adds can be tested only later, and a
	// controller deletes nothing that it renders.
	if apply.Prune == nil && !predict.NamesMark(c.Options.Selector) {
		desired = slices.DeleteFunc(desired, func(o *manifest.Object) bool { return !c.Options.Selects(o) })
	}
	if len(desired) == 0 {
		return nil, c.Options.NoMatch()
	}
	connection, err := connect()
	if err != nil {
		return nil, err
	}
	apply.Options = c.Options
	result, err := predict.Run(ctx, connection, []*predict.Input{{Objects: desired}}, apply)
	if err == nil {
		result.Skipped = slices.Concat(c.Loader.Skipped, result.Skipped)
	}
	return result, err
}
