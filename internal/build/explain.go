package build

import (
	"regexp"
	"strings"

	"kmt/internal/manifest"
)

var (
	// wrapping matches what the engine puts before an error for each level of the tree.
	wrapping = regexp.MustCompile(`(?s)^.*(?:recursed (?:accumulation of|merging from) path|couldn't make target for path) '[^']*': `)
	// quotation matches the start of each part in which the engine prints a user's values.
	quotation = regexp.MustCompile("(?s)(?: with config: `|node contents:|map\\[|\\[patch: |literal sources? |invalid utf8 bytes| in\\n|\\n).*")
)

// explain turns the engine's error into a short one that quotes no Secret.
func explain(dir string, err error, inputs []Input) error {
	message := wrapping.ReplaceAllString(err.Error(), "")
	if len(inputs) > 0 && strings.Contains(message, "yaml: line") {
		for _, chunk := range manifest.Split(Shorten(inputs[len(inputs)-1].Path), string(inputs[len(inputs)-1].Data)) {
			if _, err := chunk.Values(); err != nil {
				return err
			}
		}
	}
	return manifest.Position{File: dir}.Errorf("%s", quotation.ReplaceAllString(message, "…"))
}
