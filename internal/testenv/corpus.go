package testenv

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const defaultCorpus = "../shared/data"

// ErrNoCorpus means that nobody asked for the corpus and it is not there, which is the only reason to skip.
var ErrNoCorpus = errors.New("no corpus: KMT_CORPUS is not set and " + defaultCorpus + " is absent (docs/testing.md)")

// FindCorpus returns a path in the directory of public data that KMT_CORPUS names.
func FindCorpus(path string) (string, error) {
	return findCorpus(Root(), os.Getenv("KMT_CORPUS"), path)
}

func findCorpus(checkout, setting, path string) (string, error) {
	dir := cmp.Or(setting, defaultCorpus)
	// Each package's tests run in a different directory, so a relative path starts at the checkout.
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(checkout, dir)
	}
	if _, err := os.Stat(dir); setting == "" && errors.Is(err, os.ErrNotExist) {
		return "", ErrNoCorpus
	}
	full, err := filepath.EvalSymlinks(filepath.Join(dir, filepath.FromSlash(path)))
	if err != nil {
		return "", fmt.Errorf("the corpus in %s is incomplete; check KMT_CORPUS (docs/testing.md): %w", dir, err)
	}
	return full, nil
}

// Corpus is FindCorpus for a test. ErrNoCorpus skips the test, and any other error fails it.
func Corpus(t testing.TB, path string) string {
	t.Helper()
	full, err := FindCorpus(path)
	if errors.Is(err, ErrNoCorpus) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return full
}

// CorpusBuilds returns the directories of the corpus that build offline. It skips or fails as Corpus does.
func CorpusBuilds(t testing.TB) []string {
	t.Helper()
	trees := Corpus(t, "corpus")
	list, err := os.ReadFile(filepath.Join(trees, "BUILDS.txt"))
	if err != nil {
		t.Fatal(err)
	}
	var dirs []string
	for line := range strings.Lines(string(list)) {
		dirs = append(dirs, filepath.Join(trees, strings.TrimSpace(line)))
	}
	return dirs
}
