package check

import (
	"context"
	"path/filepath"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/kustomize"
	"kmt/internal/target"
)

// consult asks the targets that are not being checked about the findings that any of them could clear: an entry that
// does nothing, and a file that nothing reads. So a part of a repository gets the verdict that the whole would.
func (c *checker) consult(ctx context.Context, b *kustomize.Builder, bystanders []target.Target) error {
	c.softenLoose()
	open := map[string]bool{}
	for _, f := range c.report().Findings {
		if f.unlessRead || f.entry != (cause{}) {
			path, _ := filepath.Abs(f.Pos.File)
			open[path] = true
		}
	}
	// An app can inherit a patch from a file that it does not read.
	bystanders = slices.DeleteFunc(bystanders, func(t target.Target) bool {
		return len(open) == 0 ||
			t.App == nil && !slices.ContainsFunc(t.Needs.Paths, func(path string) bool { return open[path] })
	})
	return target.Each(ctx, bystanders, c.Progress, func(t target.Target) (*checkedInput, error) {
		trace, err := t.Trace(ctx, b)
		if err != nil {
			return nil, err
		}
		in := &checkedInput{Trace: trace}
		in.noteMatches()
		return in, nil
	}, func(_ target.Target, in *checkedInput, err error) error {
		if err == nil { // one that does not build clears nothing, and is no concern of this run
			c.witness(in)
		}
		return nil
	})
}

// softenLoose keeps the changed manifests that no target reads from failing a run.
func (c *checker) softenLoose() {
	for _, in := range c.inputs {
		for i := 0; c.isLenient && in.isLoose && i < len(in.findings); i++ {
			in.findings[i].Severity, in.findings[i].isLoose = diag.Warning, true
		}
	}
}

// witness records what an input has read and matched.
func (c *checker) witness(in *checkedInput) {
	for name := range in.Files {
		c.read[name] = true
	}
	for _, entry := range in.matched {
		c.matched[entry] = true
	}
}
