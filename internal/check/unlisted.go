package check

import (
	"fmt"
	"path/filepath"
	"strings"

	"kmt/internal/build"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// unlistedFiles finds manifests beside a kustomization that it does not mention, even in a comment.
func (c *Checker) unlistedFiles(part *Part, k *build.Kustomization) {
	files, _ := c.manifests.Get(k.Dir(), func() ([]string, error) { // the build has read the folder
		files, _, err := manifest.Files(k.Dir(), false)
		return files, err
	})
	for _, file := range files {
		if _, read := part.files[file]; read || kustfile.IsKustomization(file) || mentions(k.Chunk.Text, filepath.Base(file)) {
			continue
		}
		data, err := manifest.ReadFile(file)
		if err != nil {
			continue
		}
		docs, _ := manifest.Parse(file, data) // what does not parse is some other tool's file
		if objects := manifest.Objects(docs); len(objects) > 0 {
			id, _ := mask.Identity(objects[0])
			part.add(Finding{Rule: UnlistedFile, Pos: objects[0].Pos, Object: id,
				silenced: silences(linesIfSilencing(file, data), objects[0].Pos, UnlistedFile),
				Message:  fmt.Sprintf("%s does not list this file; add it, or delete it", filepath.Base(k.Path))})
		}
	}
}

func mentions(text, name string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n#[],\"'", r) }) {
		if strings.TrimPrefix(word, "./") == name {
			return true
		}
	}
	return false
}
