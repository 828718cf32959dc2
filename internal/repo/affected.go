package repo

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"kmt/internal/git"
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
	Commit   string
	Top      string // of the work tree
	Old, New *Tree
	Roots    int // on either side, affected or not
	Affected []Affected
	// NotCheckedOut are changed paths that neither tree has. An overlay inside one cannot be found.
	NotCheckedOut []string
	// Ignored are files that the change stops tracking. The work tree still has them, and a fresh clone will not.
	Ignored []string
	// Unused are changed kustomizations that no root includes, because only an unused Component does.
	Unused []string
	// OldURLs are the remote files, bases and chart repositories that the commit names.
	OldURLs []string
}

// An Affected is a root whose build may differ. It lacks the side on which it has no kustomization.
type Affected struct {
	Root
	Old, New *Needs
}

// Compare finds the roots that the changes since base affect.
func (s Scope) Compare(ctx context.Context, base Base) (*Comparison, error) {
	site, err := s.locate()
	if err != nil {
		return nil, err
	}
	now := newGraph(&Tree{})
	var candidates []candidate
	var scanErr error
	var scan sync.WaitGroup
	scan.Go(func() { candidates, _, scanErr = now.candidates(site.top) })
	c, changes, err := askGit(ctx, site.top, base)
	scan.Wait()
	if err := cmp.Or(err, scanErr); err != nil {
		return nil, err
	}

	c.Old, c.New = undo(changes), now.tree
	c.Old.gitDir, c.New.gitDir = filepath.Join(c.Top, ".git"), filepath.Join(c.Top, ".git")
	then, changed := &graph{tree: c.Old, parsed: now.parsed}, newChangeSet(changes)
	then.adopt(now, candidates, changed)
	oldCandidates, all, err := then.candidates(site.top)
	if err != nil {
		return nil, err
	}
	// A root of either side counts: a base does not begin to be deployed because its last overlay went.
	roots, err := site.choose(append(oldCandidates, candidates...))
	if err != nil {
		return nil, err
	}
	c.Roots = len(roots)
	for _, root := range roots {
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
	c.Unused = now.unused(candidates, roots, changed)
	old := then.needs(all...)
	c.OldURLs = slices.Concat(old.URLs, old.Charts)
	return c, c.Old.Err()
}

func askGit(ctx context.Context, dir string, base Base) (*Comparison, []git.Change, error) {
	work, err := git.Open(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	work.Offline = base.Offline
	c := &Comparison{Top: work.Top}
	if c.Commit, err = work.MergeBase(ctx, base.Revision); err != nil {
		return nil, nil, err
	}
	changes, err := work.Changes(ctx, c.Commit)
	for _, change := range changes {
		if change.NotCheckedOut {
			c.NotCheckedOut = append(c.NotCheckedOut, change.Path)
		}
		if change.Ignored {
			c.Ignored = append(c.Ignored, change.Path)
		}
	}
	return c, changes, err
}

// unused returns the changed candidates that no root reaches, be it chosen or excluded.
func (g *graph) unused(candidates []candidate, chosen []Root, changed changeSet) (paths []string) {
	reached := map[string]bool{}
	for _, c := range candidates {
		if c.isRoot || slices.ContainsFunc(chosen, func(root Root) bool { return root.Abs == c.path }) {
			g.reach(g.tree.resolve("", c.path).path, reached, func(*node) {})
		}
	}
	for _, c := range candidates {
		if dir := g.tree.resolve("", c.path).path; !reached[dir] && changed.touchesAny(g.node(dir).Paths) {
			paths = append(paths, c.path)
		}
	}
	return paths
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
		for path := range lineage(change.Path) {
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
		for path := range lineage(path) {
			if s.at[path] {
				return true
			}
		}
	}
	return false
}
