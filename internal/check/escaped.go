package check

import (
	"bytes"
	"slices"
	"strings"

	sigsyaml "sigs.k8s.io/yaml"

	"kmt/internal/kinds"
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
		written := slices.DeleteFunc(o.History(path), func(c provenance.Change) bool { return !c.IsLiteral })
		if len(written) == 0 {
			continue
		}
		last := written[len(written)-1]
		if pos, found := o.FirstLine(last); found {
			pos.Line += i
			f := finding(pos, path, "%s makes the build print the whole file as one escaped string; remove it",
				likelyCause(lines[i]))
			f.silenced = o.in.isSilenced(last.Pos())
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
