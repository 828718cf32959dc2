package diff

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/escape"
	"kmt/internal/manifest"
)

// A page is an object as lines of YAML. YAML libraries write text with a tab, a trailing
// space or a carriage return as one quoted line, in which no change can be seen.
type page struct {
	lines []string
	// blocks are the embedded files, in order.
	blocks []block
	// paths, if it is not nil, gets the field of each line.
	paths []manifest.Path
	at    manifest.Path
}

// A block is text that takes lines[first:end], under a key.
type block struct {
	key        string
	first, end int
}

// Text returns a side of a change as YAML, with control characters made visible.
func Text(o *manifest.Object) string {
	var b strings.Builder
	for _, line := range render(o).lines {
		b.WriteString(escape.Line(line))
		b.WriteByte('\n')
	}
	return b.String()
}

// Lines returns any value as YAML.
func Lines(value any) []string {
	var p page
	if fields := manifest.Get[manifest.Fields](value); len(fields) > 0 {
		p.mapping("", "", fields)
	} else if items := manifest.Get[[]any](value); len(items) > 0 {
		p.list("", "", items)
	} else {
		p.leaf("", "", "  ", value)
	}
	return p.lines
}

// pathsOf returns the field of each line of an object.
func pathsOf(o *manifest.Object) []manifest.Path {
	p := page{paths: []manifest.Path{}}
	p.mapping("", "", o.Object)
	return p.paths
}

func (p *page) add(line string) {
	p.lines = append(p.lines, line)
	if p.paths != nil {
		p.paths = append(p.paths, slices.Clone(p.at))
	}
}

func render(o *manifest.Object) page {
	var p page
	if o != nil {
		p.mapping("", "", o.Object)
	}
	return p
}

// mapping starts its first line with lead, which holds the dashes of the lists that it opens, and the others
// with indent.
func (p *page) mapping(lead, indent string, fields manifest.Fields) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		head := lead + Scalar(key) + ":"
		lead, p.at = indent, append(p.at, manifest.Step{Key: key})
		if child := manifest.Get[manifest.Fields](fields[key]); len(child) > 0 {
			p.add(head)
			p.mapping(indent+"  ", indent+"  ", child)
		} else if items := manifest.Get[[]any](fields[key]); len(items) > 0 {
			p.add(head)
			p.list(indent, indent, items)
		} else {
			p.leaf(key, head+" ", indent+"  ", fields[key])
		}
		p.at = p.at[:len(p.at)-1]
	}
}

func (p *page) list(lead, indent string, items []any) {
	for i, item := range items {
		head := lead + "- "
		lead, p.at = indent, append(p.at, manifest.Step{InList: true, Index: i, Name: manifest.Get[string](item, "name")})
		if child := manifest.Get[manifest.Fields](item); len(child) > 0 {
			p.mapping(head, indent+"  ", child)
		} else if inner := manifest.Get[[]any](item); len(inner) > 0 {
			p.list(head, indent+"  ", inner)
		} else {
			p.leaf("", head, indent+"  ", item)
		}
		p.at = p.at[:len(p.at)-1]
	}
}

func (p *page) leaf(key, head, indent string, value any) {
	text, isText := value.(string)
	switch {
	case !isText:
		encoded, _ := json.Marshal(value) // it was decoded from JSON
		p.add(head + string(encoded))
	case !strings.Contains(text, "\n") || strings.TrimSpace(text) == "":
		p.add(head + Scalar(text))
	default:
		p.add(head + blockHeader(text))
		first := len(p.lines)
		for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
			if line != "" {
				line = indent + line
			}
			p.add(line)
		}
		p.blocks = append(p.blocks, block{key: key, first: first, end: len(p.lines)})
	}
}

func blockHeader(text string) string {
	header := "|"
	if strings.ContainsAny(text[:1], " \t\n") {
		header += "2"
	}
	switch {
	case !strings.HasSuffix(text, "\n"):
		header += "-"
	case strings.HasSuffix(text, "\n\n"):
		header += "+"
	}
	return header
}

var notPlain = regexp.MustCompile("^(?:[-?:](?: |$)|[ ,\\[\\]{}#&*!|>'\"%@`]|---|\\.\\.\\.|<<$|=$)|: | #|[: ]$")

// Scalar returns a string as one line of YAML.
func Scalar(text string) string {
	switch {
	case text == "" || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(text)
	case isWord(text) && !slices.Contains([]string{"true", "false", "yes", "no", "y", "n", "on", "off", "null"},
		strings.ToLower(text)):
		return text
	case notPlain.MatchString(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case yaml.IsValueNonString(text):
		return strconv.Quote(text)
	}
	return text
}

// isWord picks out most keys and values, for which asking a YAML parser would be slow.
func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') })
}
