package repo

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/parallel"
)

// A Base is the revision to compare the work tree with.
type Base struct {
	Revision string
	Offline  bool
	// Plugins says that programs may be run. They can read anything, so any change affects a root that names one.
	Plugins bool
}

// A Comparison is the work tree beside the commit at which it parted from a revision.
type Comparison struct {
	Revision, Commit string
	Top              string // of the work tree
	Old, New         *Tree
	Roots            int // on either side, affected or not
	Affected         []Affected
	// Unread are the changed files that look like deployment configuration, and that no affected root reads.
	Unread   []diag.Skipped
	Warnings []diag.Diagnostic
	// OldURLs are the remote files, bases and chart repositories that the commit names.
	OldURLs []string

	roots []Root
}

// An Affected is a root whose build may differ. It lacks the side on which it has no kustomization.
type Affected struct {
	Root
	Old, New *Needs
}

// Compare finds the roots that the changes since base affect.
func (s Scope) Compare(ctx context.Context, base Base) (*Comparison, error) {
	scope, err := s.locate()
	if err != nil {
		return nil, err
	}
	// The search of the disk need not wait for git.
	waitForScan := parallel.Start(func() (scan, error) { return newGraph(&Tree{}).scan(scope.top) })
	work, commit, changes, err := changesSinceMergeBase(ctx, scope.top, base)
	now, scanErr := waitForScan()
	if gone := removedButOnDisk(changes); gone != nil {
		now, scanErr = newGraph(treeAtBase(gone)).scan(scope.top)
	}
	if err := cmp.Or(err, scanErr); err != nil {
		return nil, err
	}

	c := &Comparison{Revision: base.Revision, Commit: commit, Top: work.Top, Old: treeAtBase(changes), New: now.tree}
	lineEndings := work.LineEndings(ctx)
	for _, tree := range []*Tree{c.Old, c.New} {
		tree.gitDir, tree.lineEndings = filepath.Join(c.Top, ".git"), lineEndings
	}
	oldGraph, changed := &graph{tree: c.Old, parsed: now.parsed}, newChangeSet(changes)
	oldGraph.adopt(now.graph, now.candidates, changed)
	then, err := oldGraph.scan(scope.top)
	if err != nil {
		return nil, err
	}
	// A root of either side counts: a base does not begin to be deployed because its last overlay went.
	c.roots, err = scope.choose(slices.Concat(then.candidates, now.candidates))
	if err != nil {
		return nil, err
	}
	c.Roots = len(c.roots)
	for _, root := range c.roots {
		// If nothing that one side looks at has changed, the other side looks at just the same.
		needs := now.needs(root.Abs)
		if !changed.touchesAny(needs.Paths) && (!base.Plugins || !needs.Plugins || len(changes) == 0) {
			continue
		}
		affected := Affected{Root: root}
		if then.hasKustomization(root.Abs) {
			affected.Old = new(then.needs(root.Abs))
		}
		if now.hasKustomization(root.Abs) || affected.Old == nil { // a dangling link is for the build to report
			affected.New = &needs
		}
		c.Affected = append(c.Affected, affected)
	}
	for _, change := range changes {
		if change.State == git.Conflicted {
			c.Warnings = append(c.Warnings, diag.Position{File: scope.show(change.Path)}.Warningf("merge-conflict",
				"this file has an unresolved merge conflict, and is read as it is in the work tree"))
		}
	}
	old := then.needs(then.all...)
	c.OldURLs = slices.Concat(old.URLs, old.Charts)
	c.Unread, err = c.unread(scope, changes, now, then)
	return c, cmp.Or(err, c.Old.Err())
}

func changesSinceMergeBase(
	ctx context.Context, dir string, base Base,
) (work git.Repo, commit string, changes []git.Change, err error) {
	work, err = git.Open(ctx, dir)
	if err != nil {
		return work, "", nil, err
	}
	work.Offline = base.Offline
	commit, err = work.MergeBase(ctx, base.Revision)
	if err != nil {
		return work, "", nil, err
	}
	changes, err = work.Changes(ctx, commit)
	return work, commit, changes, err
}

// removedButOnDisk returns the changes whose undoing hides the removed submodules that are still on disk.
func removedButOnDisk(changes []git.Change) (gone []git.Change) {
	for _, change := range changes {
		if change.State == git.LeftBehind {
			gone = append(gone, change)
		}
	}
	return gone
}

// adopt takes over the nodes of the other side that no change touches, to save reading them again.
func (g *graph) adopt(other *graph, candidates []candidate, changed changeSet) {
	for _, c := range candidates {
		n := other.node(other.tree.resolve("", c.path).path)
		if !changed.touchesAny(n.Paths) && !changed.replaces(n.includes) {
			g.nodes.Set(n.dir, n)
		}
	}
}

// A changeSet answers whether a change lies at, above or below a path.
type changeSet struct{ at, below map[string]bool }

func newChangeSet(changes []git.Change) changeSet {
	set := changeSet{at: map[string]bool{}, below: map[string]bool{}}
	for _, change := range changes {
		set.at[change.Path] = true
		for path := range ancestors(change.Path) {
			set.below[filepath.Dir(path)] = true
		}
	}
	return set
}

func (s changeSet) touchesAny(paths []string) bool {
	return s.replaces(paths) || slices.ContainsFunc(paths, func(path string) bool { return s.below[path] })
}

// replaces reports whether a change lies at or above one of paths.
func (s changeSet) replaces(paths []string) bool {
	for _, path := range paths {
		for path := range ancestors(path) {
			if s.at[path] {
				return true
			}
		}
	}
	return false
}
