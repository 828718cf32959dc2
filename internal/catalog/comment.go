package catalog

import (
	"os"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

const commentWord = "yaml-language-server"

var schemaComment = memo.Regexp(`^\s*#\s*` + commentWord + `\s*:.*\$schema=(\S+)`)

// A Comment is the yaml-language-server comment of a document. The zero value stands for none.
type Comment struct {
	Pos    diag.Position
	Schema string // a URL, or a path from the file
}

// Comments returns those of a file, by the first line of each document that has one.
func Comments(file string, data []byte) map[int]Comment {
	text, comments := manifest.Whole(file, data).Text, map[int]Comment{}
	if !strings.Contains(text, commentWord) {
		return nil
	}
	// One that is alone above a "---" is for the document below.
	var latest Comment
	for _, chunk := range manifest.Split(file, text) {
		for i, line := range strings.Split(chunk.Text, "\n") {
			pos := diag.Position{File: file, Line: chunk.Pos.Line + i}
			if m := schemaComment().FindStringSubmatch(line); m != nil {
				latest = Comment{pos, m[1]}
			} else if !manifest.IsBlankOrComment(line) {
				if !slices.Contains([]string{"", "none"}, latest.Schema) {
					comments[pos.Line] = latest
				}
				latest = Comment{}
				break
			}
		}
	}
	return comments
}

// Heeds reports whether the comments of a file count. Those of a download do not, as they are not the user's to edit.
func (c *Catalog) Heeds(file string) bool {
	if _, err := os.Stat(file); err != nil {
		return false
	}
	return c.Review == nil || c.isInRepository(fileURL(file))
}
