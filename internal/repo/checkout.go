package repo

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"kmt/internal/config"
	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/memo"
	"kmt/internal/parallel"
)

// A Base is the revision to compare the work tree with.
type Base struct {
	Revision string
	Offline  bool
	// Plugins says that programs may be run. They can read anything, so any change affects a root that names one.
	Plugins bool
}

// A Checkout is a directory in a work tree and, if a revision was given, the commit at which it parted from that.
type Checkout struct {
	Revision, Commit string
	// Dir is the directory, and Top that of its work tree, or else Dir again. Both are absolute.
	Dir, Top string
	// Old is nil if no revision was given.
	Old, New *Tree
	Warnings []diag.Diagnostic
	// Remotes returns the repositories that git's remotes name.
	Remotes func() []string
	// Refs returns the full names of git's branches and tags.
	Refs func() []string
	// Head returns the ID of the commit that is checked out, or "".
	Head func() string
	// ignored returns the files and directories that git ignores.
	ignored func() map[string]bool

	scope     scope
	base      Base
	work      git.Repo
	changes   []git.Change
	changed   PathSet
	now, then scan
	commits   memo.Map[string, *Tree]
	graphs    memo.Map[*Tree, *graph]
	walks     memo.Map[walkKey, []File]
}

// Open finds the kustomizations under dir, on each side.
func Open(ctx context.Context, dir string, base Base) (*Checkout, error) {
	scope, err := locate(dir)
	if err != nil {
		return nil, err
	}
	c := &Checkout{Revision: base.Revision, Dir: scope.top, scope: scope, base: base}
	c.Top = cmp.Or(config.WorkTree(c.Dir), c.Dir)
	c.work = git.Repo{Top: c.Top, Offline: base.Offline}
	c.Remotes = sync.OnceValue(func() []string { return c.work.Remotes(ctx) })
	c.Refs = sync.OnceValue(func() []string { return c.work.Refs(ctx) })
	c.Head = sync.OnceValue(func() string { return c.work.Commit(ctx, "HEAD") })
	c.ignored = sync.OnceValue(func() map[string]bool { return c.work.Ignored(ctx) })
	// The search of the disk need not wait for git.
	disk := &Tree{listings: &memo.Map[string, []fs.DirEntry]{}}
	waitForScan := parallel.Start(func() (scan, error) { return newGraph(disk).scan(c.Dir) })
	if base.Revision != "" {
		err = c.findChanges(ctx)
	}
	now, scanErr := waitForScan()
	if gone := removedButOnDisk(c.changes); gone != nil {
		now, scanErr = newGraph(disk.undoing(gone)).scan(c.Dir)
	}
	c.now, c.New = now, disk
	if err := cmp.Or(err, scanErr); err != nil || base.Revision == "" {
		return c, err
	}
	c.New = now.tree
	c.New.gitDir, c.New.lineEndings = filepath.Join(c.Top, ".git"), c.work.LineEndings(ctx)
	c.Old = c.New.undoing(c.changes)
	oldGraph := &graph{tree: c.Old, parsed: now.parsed}
	oldGraph.adopt(now.graph, now.candidates, c.changed)
	c.then, err = oldGraph.scan(c.Dir)
	return c, err
}

func (c *Checkout) findChanges(ctx context.Context) error {
	work, err := git.Open(ctx, c.Dir)
	if err != nil {
		return err
	}
	c.work.Top, c.Top = work.Top, work.Top
	c.Commit, err = c.work.MergeBase(ctx, c.Revision)
	if err != nil {
		return err
	}
	c.changes, err = c.work.Changes(ctx, c.Commit)
	c.changed = NewPathSet(c.Changed()...)
	for _, change := range c.changes {
		if change.State == git.Conflicted {
			c.Warnings = append(c.Warnings, diag.Position{File: c.Show(change.Path)}.Warningf("merge-conflict",
				"this file has an unresolved merge conflict, and is read as it is in the work tree"))
		}
	}
	return err
}

// removedButOnDisk returns the changes whose undoing hides the removed submodules that are still on disk.
func removedButOnDisk(changes []git.Change) []git.Change {
	var gone []git.Change
	for _, change := range changes {
		if change.State == git.LeftBehind {
			gone = append(gone, change)
		}
	}
	return gone
}

// Show returns an absolute path as reports give it.
func (c *Checkout) Show(path string) string { return c.scope.show(path) }

// ChangedBelow reports whether a change lies at, above or below one of some paths.
func (c *Checkout) ChangedBelow(paths ...string) bool { return c.changed.touchesAny(paths) }

// Changed returns the absolute path of each change.
func (c *Checkout) Changed() (paths []string) {
	for _, change := range c.changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// IsIgnored reports whether a side has a path only because it is on this disk, and git ignores it.
func (c *Checkout) IsIgnored(t *Tree, path string) bool {
	for above := range ancestors(path) {
		if c.ignored()[above] {
			return t.undone[path] == nil && t.restored[path] == nil && !c.changed.at[path] && !c.changed.above[path]
		}
	}
	return false
}

// NeedsOf returns what any tree's build of some directories depends on.
func (c *Checkout) NeedsOf(t *Tree, dirs ...string) Needs { return c.graphOf(t).needs(dirs...) }

// NeedsBelow is NeedsOf for a program that may read all that is at a path. The path comes first.
func (c *Checkout) NeedsBelow(t *Tree, path string) Needs {
	g, below := c.graphOf(t), &includeNode{Needs: Needs{Paths: []string{path}}}
	if g.lookBelow(below, path).isDir() && g.hasKustomization(path) {
		below.add(g.needs(path))
	}
	return below.Needs
}

func (c *Checkout) graphOf(t *Tree) *graph {
	g, _ := c.graphs.Get(t, func() (*graph, error) {
		switch t {
		case c.New:
			return c.now.graph, nil
		case c.Old:
			return c.then.graph, nil
		}
		return &graph{tree: t, parsed: c.now.parsed}, nil
	})
	return g
}

// Source returns the directory that .kmt.yaml gives for a repository, by its URL or by one of some names, and the key
// under which it does. It returns "" if there is none.
func (t *Tree) Source(settings *config.Config, url string, names ...string) (key, dir string) {
	for _, key := range slices.Sorted(maps.Keys(settings.Sources)) {
		if slices.Contains(names, key) || url != "" && git.Identity(key) == git.Identity(url) {
			dir := settings.Join(settings.Sources[key])
			if target, _ := t.Follow(dir); target.Mode.IsDir() {
				dir = target.Path
			}
			return key, dir
		}
	}
	return "", ""
}

// HasDir reports whether the work tree has a directory. One that the change has emptied is not there, as for git.
func (c *Checkout) HasDir(dir string) bool {
	return c.New.FS().IsDir(dir) && len(c.Walk(c.New, dir)) > 0
}

// At returns the tree of a tag or a commit, and its ID. That is "" if this clone lacks it.
func (c *Checkout) At(ctx context.Context, rev string) (_ *Tree, commit string, _ error) {
	commit = c.work.Commit(ctx, rev)
	if commit == "" {
		return nil, "", nil
	}
	tree, err := c.commits.Get(commit, func() (*Tree, error) {
		changes, err := c.work.Changes(ctx, commit)
		return c.New.undoing(changes), err
	})
	return tree, commit, err
}

// Config returns the .kmt.yaml that a side has for the directory.
func (c *Checkout) Config(side *Tree) (*config.Config, error) { return config.Find(c.Dir, side.Read) }

// OldURLs returns the remote files, bases and chart repositories that the commit names.
func (c *Checkout) OldURLs() []string {
	old := c.then.needs(c.then.all...)
	return slices.Concat(old.URLs, old.Charts)
}

// Overlays returns what each root overlay under any directory reads on one side.
func (c *Checkout) Overlays(side *Tree, dir string) (map[string]Needs, error) {
	found := c.now
	if side != c.New {
		found = c.then
	}
	var err error
	if dir != c.Dir {
		found, err = found.scan(dir)
	}
	overlays := map[string]Needs{}
	for _, candidate := range found.candidates {
		if candidate.isRoot {
			overlays[candidate.path] = found.needs(candidate.path)
		}
	}
	return overlays, err
}
