package target

import (
	"context"
	"os"

	"kmt/internal/repo"
)

// Isolate makes each side of some overlays read its own revision, and write nothing to the work tree. Helm and plugins
// read the real disk, and helm writes the charts that it pulls, so the overlays that run them are built in a copy.
// The caller calls remove, even after an error.
func (s *Selection) Isolate(ctx context.Context, pairs []Pair) (remove func(), _ error) {
	var copies []string
	remove = func() {
		for _, dir := range copies {
			os.RemoveAll(dir)
		}
	}
	for tree, side := range map[*repo.Tree]func(Pair) *Target{
		s.Old: func(p Pair) *Target { return p.Old }, s.New: func(p Pair) *Target { return p.New },
	} {
		var paths []string
		copied := map[*Target]string{}
		for _, p := range pairs {
			t := side(p)
			if t == nil || t.App != nil {
				continue
			}
			t.FS = tree.FS()
			if runsPlugins := t.Needs.Plugins && t.Plugins; runsPlugins {
				paths, copied[t] = append(append(paths, t.Needs.Paths...), s.Top), p.Abs
			} else if t.Needs.Helm && t.RunsHelm() {
				paths, copied[t] = append(paths, t.Needs.Paths...), p.Abs
			}
		}
		if paths == nil {
			continue
		}
		into, err := tree.CopyToTemp(ctx, paths)
		copies = append(copies, into)
		if err != nil {
			return remove, err
		}
		for t, abs := range copied {
			t.Dir, t.FS, t.CopiedTo = repo.CopyOf(into, abs), nil, into
		}
	}
	return remove, nil
}
