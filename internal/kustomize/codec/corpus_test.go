package codec

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

var wholeCorpus = flag.Bool("whole-corpus", false, "compare every file of the corpus, not only a sample")

func TestCorpusIsSameAsKustomize(t *testing.T) {
	// kustomize needs about a second for each megabyte, so the sample leaves out large files.
	const sampleEvery, sampleMaxSize = 5, 50 << 10
	c := comparison{TB: t}
	count := 0
	err := filepath.WalkDir(testenv.Corpus(t, "corpus"), func(path string, entry fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err != nil || !entry.Type().IsRegular() || ext != ".yaml" && ext != ".yml" {
			return err
		}
		count++
		if !*wholeCorpus && count%sampleEvery != 0 {
			return nil
		}
		data, err := os.ReadFile(path)
		if err == nil && (*wholeCorpus || len(data) <= sampleMaxSize) && withinLimits(data) {
			c.file(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	c.wantDirect(97)
}

// withinLimits keeps out the aliases that expand without end, which kmt refuses before it reads a file.
func withinLimits(data []byte) bool {
	text, err := manifest.Text("input", data)
	return err == nil && manifest.CheckLimits(manifest.Split("input", text)...) == nil
}
