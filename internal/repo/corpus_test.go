package repo

import (
	"path/filepath"
	"runtime/debug"
	"testing"

	"kmt/internal/build"
	"kmt/internal/git"
	"kmt/internal/testenv"
)

// The graph may name too much, never too little: a change to any file that the engine reads must affect the overlay.
func TestGraphHasEveryFileThatTheEngineReads(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	g := newGraph(&Tree{})
	type reading struct {
		paths []string
		err   error
	}
	read := func(dir string) reading {
		result, err := build.RunAmong(dir, build.Options{FS: g.tree.FS()})
		if err != nil {
			return reading{err: err}
		}
		var r reading
		for _, input := range result.Inputs {
			r.paths = append(r.paths, input.Path)
		}
		return r
	}
	files, spare := 0, 0
	err := build.InOrder(testenv.CorpusBuilds(t), read, func(dir string, r reading) error {
		needs, used := g.needs(dir), map[string]bool{}
		for _, path := range r.paths {
			used[path] = true
			if !newChangeSet([]git.Change{{Path: path}}).touchesAny(needs.Paths) {
				t.Errorf("%s reads %s, which the graph lacks", dir, path)
			}
		}
		files += len(used)
		for _, path := range needs.Paths {
			if !used[path] && g.tree.resolve("", path).err == nil {
				used[path] = true
				spare++
				t.Logf("%s does not read %s", filepath.Base(dir), path)
			}
		}
		return r.err
	})
	if err != nil {
		t.Fatal(err)
	}
	if files == 0 || spare > files/100 {
		t.Errorf("the engine read %d files and the graph names %d more; want under 1%% more", files, spare)
	}
}
