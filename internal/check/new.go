package check

import (
	"context"
	"os"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/input"
	"kmt/internal/manifest"
	"kmt/internal/repo"
	"kmt/internal/target"
)

// New checks the targets that a change affects, before and after it, and reports only what the change brings.
// The caller has isolated them.
func New(ctx context.Context, loader *input.Loader, s *target.Selection, opts Options) (*Report, error) {
	log, inputs := opts.Log, Selected(loader, s)
	side := func(inputs Inputs) (*checker, error) {
		opts.Log, inputs.keepsIDs = &diag.Log{Print: func(diag.Diagnostic) {}}, true
		return run(ctx, inputs, opts)
	}
	now, err := side(inputs)
	if err != nil {
		return nil, err
	}
	warnings := now.Log.Flush()
	if len(now.report().Findings)+len(now.failures)+len(warnings) > 0 {
		old := Selected(loader, s.AtBase())
		old.tree, opts.CRDs = s.Old, crdsAtBase(ctx, loader, s, opts)
		then, err := side(old)
		if err != nil {
			return nil, err
		}
		now.markOld(then)
		inputs.Skipped = slices.Concat(inputs.Skipped, now.excuse(then, s))
		warnings = withoutOld(warnings, then.Log.Flush())
	}
	log.Add(warnings...)
	now.Log = log
	report := now.finish(inputs)
	report.OnlyNew = true
	return report, s.Old.Err()
}

// crdsAtBase returns those of CRDPaths as the base revision has them. What cannot be read there defines nothing.
func crdsAtBase(ctx context.Context, loader *input.Loader, s *target.Selection, opts Options) []*manifest.Object {
	var paths []string
	for _, path := range opts.CRDPaths {
		paths = append(paths, diag.Position{File: path}.Abs())
	}
	if !s.ChangedBelow(paths...) {
		return opts.CRDs
	}
	needs := slices.Clone(paths)
	for _, path := range paths {
		needs = append(needs, s.NeedsBelow(s.Old, path).Paths...)
	}
	copies, _ := s.Old.CopyToTemp(ctx, needs)
	defer os.RemoveAll(copies)
	var crds []*manifest.Object
	quiet := input.Loader{Build: loader.Build, Recursive: loader.Recursive}
	for _, path := range paths {
		found, _ := quiet.CRDs(ctx, repo.CopyOf(copies, path))
		crds = append(crds, found...)
	}
	return crds
}

func withoutOld(warnings, old []diag.Diagnostic) []diag.Diagnostic {
	key := func(d diag.Diagnostic) string { return d.Pos.File + " " + steady(d.Message) }
	left := map[string]int{}
	for _, d := range old {
		left[key(d)]++
	}
	return slices.DeleteFunc(warnings, func(d diag.Diagnostic) bool {
		left[key(d)]--
		return left[key(d)] >= 0
	})
}

// excuse takes out the failures of targets that were broken before, and whose own files the change leaves alone.
// One that only lacks a flag is not broken.
func (c *checker) excuse(then *checker, s *target.Selection) (excused []diag.Skipped) {
	failed := map[string]error{}
	for _, f := range then.failures {
		if diag.Of(f.Err).Code != diag.HostRefused {
			failed[f.Target] = f.Err
		}
	}
	before := map[string]error{}
	for _, p := range s.Pairs {
		if !s.EditsOwnFiles(p) && p.New.MissingFlag() == "" {
			before[p.New.Name] = failed[p.Old.Name]
		}
	}
	c.failures = slices.DeleteFunc(c.failures, func(f Failure) bool {
		isExcused := before[f.Target] != nil && diag.Of(f.Err).Code != diag.HostRefused
		if isExcused {
			excused = append(excused, diag.BrokenBefore(f.Target, before[f.Target].Error(), f.Err.Error()))
		}
		return isExcused
	})
	return excused
}
