package kustomize

import (
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// checkFile checks a file that the engine will parse against the limits, and warns of any part of it that the
// engine drops.
func checkFile(name string, data []byte) ([]diag.Diagnostic, error) {
	if err := CheckLimits(name, data); err != nil {
		return nil, err
	}
	return dropped(name, data), nil
}

// CheckLimits refuses a file that would take the engine too long, or too much memory, to parse.
func CheckLimits(name string, data []byte) error {
	text, err := manifest.Text(name, data)
	if err != nil {
		return err
	}
	chunks := kustfile.SplitLikeKustomize(name, text)
	if err := manifest.CheckLimits(chunks...); err != nil || len(chunks) == 1 {
		return err
	}
	// A kustomization or JSON patch is parsed uncut, so its first document may run past a false separator.
	if after := text[len(chunks[0].Text)+len("---"):]; !strings.ContainsAny(after[:1], " \t\r\n") {
		return manifest.CheckLimits(manifest.Chunk{Text: text, Pos: chunks[0].Pos})
	}
	return nil
}
