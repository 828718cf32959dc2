package repo

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/parallel"
)

// A readers says, of each file that some kustomizations read, which of them is the first to.
type readers struct{ files, charts map[string]string }

func newReaders() readers { return readers{map[string]string{}, map[string]string{}} }

// add leaves out the directories that a build merely might read, such as that of a plugin.
func (r readers) add(needs *Needs, reader string) {
	if needs == nil {
		return
	}
	for _, path := range needs.Paths {
		r.files[path] = cmp.Or(r.files[path], reader)
	}
	for _, dir := range needs.ChartDirs {
		r.charts[dir] = cmp.Or(r.charts[dir], reader)
	}
}

// of returns the reader of a file, or "".
func (r readers) of(path string) string {
	if r.files[path] != "" || toolFile().MatchString(filepath.Base(path)) {
		return r.files[path]
	}
	for dir := range ancestors(path) {
		if reader := r.charts[dir]; reader != "" {
			return reader
		}
	}
	return ""
}

// Coverage is what a selection of targets reads.
type Coverage struct {
	// Roots are all that were chosen, affected or not.
	Roots    []Root
	Compared []*Needs
	// Others are read by what is not compared.
	Others []Reader
}

// A Reader is some files, and the reason why a change to them was not compared.
type Reader struct {
	Paths  []string
	Reason string
}

// An Unread is a change that could alter what is deployed, and that no compared target reads.
type Unread struct {
	diag.Skipped
	Abs string
	// IsLoose says that it is a file in the directory, and part of no kustomization or chart.
	IsLoose bool
}

// Unread returns the changes that some targets do not cover.
func (c *Checkout) Unread(coverage Coverage) ([]Unread, error) {
	compared := newReaders()
	for _, needs := range coverage.Compared {
		compared.add(needs, "a target")
	}
	changes := slices.DeleteFunc(slices.Clone(c.changes), func(change git.Change) bool {
		return compared.of(change.Path) != "" && change.State != git.NotCheckedOut && change.State != git.Ignored
	})
	if len(changes) == 0 {
		return nil, nil
	}
	others := c.otherReaders(coverage, changes)
	unread, err := parallel.Map(changes, func(change git.Change) (Unread, error) {
		path, reader := change.Path, others.of(change.Path)
		u := Unread{Skipped: diag.Skipped{Path: c.Show(path), Reason: c.whyUnread(change, reader)}, Abs: path}
		u.IsLoose = reader == "" && change.State == git.Ordinary && Within(c.Dir, path) &&
			c.Old.isPlain(c.Top, path) && c.New.isPlain(c.Top, path)
		return u, nil
	})
	return slices.DeleteFunc(unread, func(u Unread) bool { return u.Reason == "" }), err
}

// otherReaders gives, for what any kustomization reads, the reason why no compared overlay may have.
func (c *Checkout) otherReaders(coverage Coverage, changes []git.Change) readers {
	others, s, sides := newReaders(), c.scope, []scan{c.now, c.then}
	for _, reader := range coverage.Others {
		others.add(&Needs{Paths: reader.Paths}, reader.Reason)
	}
	for _, side := range sides {
		for _, candidate := range side.candidates {
			if candidate.isRoot && !slices.ContainsFunc(coverage.Roots, func(r Root) bool { return r.Abs == candidate.path }) {
				others.add(new(side.needs(candidate.path)),
					fmt.Sprintf("only the excluded overlay %s reads it", s.show(candidate.path)))
			}
		}
	}
	// Outside the scope, the kustomization that reads a file is nearly always in a directory above it.
	var above []string
	for _, change := range changes {
		above = slices.AppendSeq(above, ancestorsBelow(c.Top, change.Path))
	}
	slices.Sort(above)
	above = slices.Compact(above)
	for _, side := range sides {
		for _, dir := range slices.Concat(side.all, above) {
			if n := side.node(side.tree.resolve("", dir).path); len(n.files) > 0 {
				reason := fmt.Sprintf("it belongs to %s, which no overlay%s includes", s.show(dir), s.within(dir))
				others.add(&n.Needs, reason)
				others.add(new(side.pluginNeeds(n)), reason)
			}
		}
	}
	return others
}

// whyUnread returns "" for a change that is no concern of a deployment.
func (c *Checkout) whyUnread(change git.Change, otherReader string) string {
	switch {
	case change.State == git.NotCheckedOut && neverDeployed().MatchString(filepath.Base(change.Path)):
		return ""
	case change.State == git.NotCheckedOut:
		return "it is not checked out"
	case otherReader == "" && !c.New.isConfig(c.Top, change.Path) && !c.Old.isConfig(c.Top, change.Path):
		return ""
	case change.State == git.Ignored:
		return "git no longer tracks it, so a fresh clone will lack it"
	case !c.differs(change.Path):
		return ""
	}
	return cmp.Or(otherReader, fmt.Sprintf("no overlay%s reads it", c.scope.within(change.Path)))
}

// differs tells a real change from a new file mode, or from an edit that a later one undid.
func (c *Checkout) differs(path string) bool {
	oldMode, oldErr := c.Old.lstat(path)
	newMode, newErr := c.New.lstat(path)
	if oldErr != nil || newErr != nil || oldMode.Type() != newMode.Type() || oldMode.IsDir() {
		return (oldErr == nil && !oldMode.IsDir()) || (newErr == nil && !newMode.IsDir())
	}
	before, oldErr := c.Old.peek(path, oldMode)
	after, newErr := c.New.peek(path, newMode)
	return oldErr != nil || newErr != nil || !bytes.Equal(before, after)
}
