package repo

import (
	"path/filepath"
	"runtime/debug"
	"testing"

	"kmt/internal/kustomize"
	"kmt/internal/parallel"
	"kmt/internal/testenv"
)

// The graph may name too much, never too little: a change to any file that the engine reads must affect the overlay.
func TestGraphHasEveryFileThatTheEngineReads(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	g := newGraph(&Tree{})
	read := func(dir string) (*kustomize.Result, error) {
		return kustomize.NewBuilder(2).Build(t.Context(), dir, kustomize.Options{FS: g.tree.FS()})
	}
	files, spare := 0, 0
	err := parallel.InOrder(testenv.CorpusBuilds(t), read, func(dir string, result *kustomize.Result, err error) error {
		if err != nil {
			return err
		}
		needs, used := g.needs(dir), map[string]bool{}
		for _, input := range result.Inputs {
			path := input.Path
			used[path] = true
			if !NewPathSet(path).touchesAny(needs.Paths) {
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
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if files == 0 || spare > files/100 {
		t.Errorf("the engine read %d files and the graph names %d more; want under 1%% more", files, spare)
	}
}
