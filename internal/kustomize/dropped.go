package kustomize

import (
	"bytes"
	"errors"
	"io"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

func dropWarning(pos diag.Position, cause string) []diag.Diagnostic {
	const format = "kustomize reads the document that starts here and drops what follows it, because %s"
	return []diag.Diagnostic{pos.Warningf(diag.DroppedDocument, format, cause)}
}

// dropped returns a warning if the engine would pass over part of a file in silence. It does
// that wherever a document ends at anything but a line of dashes in UTF-8.
func dropped(name string, data []byte) []diag.Diagnostic {
	for _, piece := range kustfile.SplitLikeKustomize(name, string(data)) {
		cause := earlyEnd(piece.Text)
		if cause == "" {
			continue
		}
		if first, more := readPast(piece.Text); more {
			return dropWarning(piece.PosOf(first), cause)
		}
	}
	return nil
}

// laterDocuments returns a warning if a kustomization file has more than the one document that the engine reads.
func laterDocuments(name string, data []byte) []diag.Diagnostic {
	if !bytes.Contains(data, []byte("\n---")) {
		return nil
	}
	if first, more := readPast(string(data)); more {
		return dropWarning(diag.Position{File: name, Line: first.Line}, "a kustomization is one document")
	}
	return nil
}

// earlyEnd names what may end a document inside a piece. Most pieces have nothing that could, and need no parsing.
func earlyEnd(text string) (cause string) {
	switch {
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return "the file is UTF-16; save it as UTF-8"
	case strings.Count(text, "\r") > strings.Count(text, "\r\n"):
		return "lines end in a bare carriage return; save the file with LF or CRLF line endings"
	case strings.Contains(text, "\n..."):
		return `it ends in "..." with no "---" after it`
	}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimPrefix(line, "---")
		switch {
		case manifest.IsBlankOrComment(line):
			continue
		case strings.HasPrefix(strings.TrimSpace(line), "{"):
			return `there is no "---" between the objects`
		case line[0] == ' ':
			return "a later line is indented less than this one"
		}
		break
	}
	return ""
}

// readPast returns the first document of text, and whether anything but empty documents follows it.
func readPast(text string) (first *yaml.Node, more bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document yaml.Node
	if decoder.Decode(&document) != nil {
		return nil, false // the engine reports it
	}
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); err != nil || next.Content[0].Tag != "!!null" {
			return document.Content[0], !errors.Is(err, io.EOF)
		}
	}
}
