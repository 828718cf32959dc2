package target

import (
	"context"

	"kmt/internal/diag"
	"kmt/internal/kustomize"
	"kmt/internal/repo"
)

// A Selection is the targets under a directory, or those of them that a change affects.
type Selection struct {
	Pairs []Pair
	// Comparison has the two sides of the change. It is empty if no revision was given.
	repo.Comparison
}

// A Pair is one target before and after a change. The side that does not have it is nil, as Old is with no revision.
type Pair struct {
	repo.Root
	Old, New *Target
}

// Select finds the root overlays in a scope. With a revision, it keeps those that the changes since then affect.
func Select(ctx context.Context, scope repo.Scope, base repo.Base, opts Options, log *diag.Log) (*Selection, error) {
	s, opts := &Selection{}, ForScan(opts)
	overlay := func(root repo.Root, needs *repo.Needs) *Target {
		t := Overlay(root.Path, opts)
		t.Needs = needs
		return &t
	}
	if base.Revision == "" {
		roots, err := scope.Roots()
		for _, root := range roots {
			s.Pairs = append(s.Pairs, Pair{Root: root, New: overlay(root, nil)})
		}
		return s, err
	}
	comparison, err := scope.Compare(ctx, base)
	if err != nil {
		return nil, err
	}
	s.Comparison = *comparison
	log.Add(s.Warnings...)
	for _, affected := range s.Affected {
		pair := Pair{Root: affected.Root}
		if affected.Old != nil {
			pair.Old = overlay(pair.Root, affected.Old)
		}
		if affected.New != nil {
			pair.New = overlay(pair.Root, affected.New)
		}
		s.Pairs = append(s.Pairs, pair)
	}
	return s, nil
}

// Current returns the targets that the work tree has.
func (s *Selection) Current() (targets []Target) {
	for _, pair := range s.Pairs {
		if pair.New != nil {
			targets = append(targets, *pair.New)
		}
	}
	return targets
}

// ForScan gives opts a view of the disk that many builds can share, and that opens no pipe or device.
func ForScan(opts Options) Options {
	opts.FS = new(repo.Tree).FS()
	if opts.RunsHelm() { // files then appear while builds run, so what is learnt of the disk cannot be kept
		opts.FS = kustomize.RegularFiles()
	}
	return opts
}
