package check

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"kmt/internal/build"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// escapedStrings finds files in a ConfigMap that the build prints as one quoted string, in which no diff can be read.
func (s *subject) escapedStrings() {
	if !s.Is(kinds.ConfigMap) {
		return
	}
	for key, value := range manifest.Get[manifest.Fields](s.Object.Object, "data") {
		lines := strings.Split(manifest.Get[string](value), "\n")
		i := slices.IndexFunc(lines, forcesQuotes)
		if len(lines) <= 2 || i < 0 {
			continue
		}
		path := manifest.Keys("data", key)
		if pos, entry, ok := s.embeddedAt(path); ok {
			pos.Line += i
			s.part.add(Finding{Rule: EscapedString, Pos: pos, Object: s.ID(), Path: path,
				silenced: s.part.isSilenced(entry, EscapedString),
				Message:  culprit(lines[i]) + " makes the build print the whole file as one escaped string; remove it"})
		}
	}
}

func forcesQuotes(line string) bool {
	if !strings.HasSuffix(line, " ") && !strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) {
		return false
	}
	written, err := sigsyaml.Marshal("a\n" + line + "\n")
	return err == nil && !bytes.HasPrefix(written, []byte("|"))
}

func culprit(line string) string {
	switch {
	case strings.HasSuffix(line, " "):
		return "a space at the end of this line"
	case strings.Contains(line, "\r"):
		return "the carriage return in this line"
	case strings.Contains(line, "\t"):
		return "a tab in this line"
	}
	return "an emoji or control character in this line"
}

// embeddedAt returns the first line of the text at path, and the line of its entry, if it was written as a file or a block.
func (s *subject) embeddedAt(path manifest.Path) (text, entry manifest.Position, ok bool) {
	for _, layer := range slices.Backward(s.Layers) {
		at, value := s.find(layer, path)
		if at == nil {
			continue
		}
		if layer.Kind != build.Generator {
			text = layer.Pos(value)
			text.Line++
			return text, layer.Pos(at), value.Style&yaml.LiteralStyle != 0
		}
		file := filepath.Join(layer.In.Dir(), kustfile.SourcePath(at.Value))
		_, ok = s.part.files[file]
		return manifest.Position{File: file, Line: 1}, layer.Pos(at), ok
	}
	return text, entry, false
}
