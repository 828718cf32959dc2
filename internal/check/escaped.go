package check

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// escapedStrings finds files in a ConfigMap that the build prints as one quoted string, in which no diff can be read.
func escapedStrings(o *checkedObject) {
	if !o.Is(kinds.ConfigMap) || o.in.overlay == "" {
		return
	}
	for key, value := range manifest.Get[manifest.Fields](o.Fields(), "data") {
		lines := strings.Split(manifest.Get[string](value), "\n")
		i := slices.IndexFunc(lines, forcesQuotes)
		if len(lines) <= 2 || i < 0 {
			continue
		}
		path := manifest.Keys("data", key)
		if pos, entry, ok := o.embeddedAt(path); ok {
			pos.Line += i
			f := finding(pos, path, "%s makes the build print the whole file as one escaped string; remove it",
				likelyCause(lines[i]))
			f.silenced = o.in.isSilenced(entry)
			o.add(f)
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

func likelyCause(line string) string {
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

// embeddedAt returns the first line of the text at path, and the line of its entry, if it was written as a
// file or a block.
func (o *checkedObject) embeddedAt(path manifest.Path) (text, entry diag.Position, ok bool) {
	for _, layer := range slices.Backward(o.Layers) {
		at, value := o.Find(layer, path)
		if at == nil {
			continue
		}
		if layer.Kind != provenance.Generator {
			text = layer.Pos(value)
			text.Line++
			return text, layer.Pos(at), value.Style&yaml.LiteralStyle != 0
		}
		file := filepath.Join(filepath.Dir(layer.In.Name), kustfile.SourcePath(at.Value))
		_, ok = o.in.Files[file]
		return diag.Position{File: file, Line: 1}, layer.Pos(at), ok
	}
	return text, entry, false
}
