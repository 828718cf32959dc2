package repo

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/parallel"
)

// A Search finds the YAML and JSON files of a work tree that mention some words. It reads each file once, for all the
// words and both sides.
type Search struct {
	checkout *Checkout
	words    []string
	sides    memo.Map[*Tree, map[string][]string]
	files    memo.Map[searchedFile, []string]
}

// A searchedFile has no tree if it is the same on both sides.
type searchedFile struct {
	path string
	tree *Tree
}

// Search returns a search for some words.
func (c *Checkout) Search(words ...string) *Search { return &Search{checkout: c, words: words} }

// Files returns, in path order, the files of one side that have one of the search's words.
func (s *Search) Files(side *Tree, word string) []string {
	byWord, _ := s.sides.Get(side, func() (map[string][]string, error) {
		files, byWord := s.checkout.Files(side), map[string][]string{}
		found, _ := parallel.Map(files, func(f File) ([]string, error) { return s.wordsIn(side, f), nil })
		for i, words := range found {
			for _, word := range words {
				byWord[word] = append(byWord[word], files[i].Path)
			}
		}
		return byWord, nil
	})
	return byWord[word]
}

func (s *Search) wordsIn(side *Tree, f File) []string {
	if !f.Mode.IsRegular() || !manifest.HasExtension(f.Path) && filepath.Base(f.Path) != "Kustomization" ||
		strings.Contains(filepath.ToSlash(f.Path[len(s.checkout.Top):]), "/node_modules/") {
		return nil
	}
	key := searchedFile{path: f.Path}
	if s.checkout.changed.at[f.Path] {
		key.tree = side
	}
	words, _ := s.files.Get(key, func() ([]string, error) {
		data, _ := side.peek(f.Path, f.Mode) // an app that needs it reports it
		if bytes.IndexByte(data, 0) >= 0 {   // UTF-16 has zeros
			data = []byte(manifest.Whole("", data).Text)
		}
		return slices.DeleteFunc(slices.Clone(s.words), func(word string) bool {
			return !bytes.Contains(data, []byte(word))
		}), nil
	})
	return words
}
