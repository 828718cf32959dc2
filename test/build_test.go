package test

import (
	"path/filepath"
	"testing"

	"kmt/internal/testenv"
)

func TestBuildPrintsWhatKustomizePrints(t *testing.T) {
	t.Parallel()
	kustomize, corpus := testenv.Tool(t, "kustomize"), testenv.Corpus(t, "corpus")
	for _, dir := range testenv.CorpusBuilds(t) {
		name, _ := filepath.Rel(corpus, dir)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, want := run(t, "", kmtPath, "build", "--engine", "pipeline", dir), run(t, "", kustomize, "build", dir)
			if want.code != 0 || got.code != 0 || got.stdout != want.stdout {
				t.Errorf("kmt printed %d bytes and kustomize %d\n%s%s", len(got.stdout), len(want.stdout), got.stderr, want.stderr)
			}
		})
	}
}
