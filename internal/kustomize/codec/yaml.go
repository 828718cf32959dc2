package codec

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// lineWidth is the column after which a space in a value becomes a line break.
const lineWidth = 80

// A yamlWriter lays out an inspected tree as yaml.v2 does.
type yamlWriter struct {
	out    []byte
	fields fieldStack
}

// value starts at the current position and ends with a line break. Any further lines are indented by indent.
func (w *yamlWriter) value(node *yaml.Node, indent int, inFlow bool) {
	switch {
	case node.Kind == yaml.ScalarNode:
		value, _ := readScalar(node, inFlow)
		w.scalar(value, indent)
	case len(node.Content) == 0 && node.Kind == yaml.MappingNode:
		w.write("{}\n")
	case len(node.Content) == 0:
		w.write("[]\n")
	case node.Kind == yaml.MappingNode:
		w.mapping(node, indent, inFlow || isFlow(node))
	default:
		for i, item := range node.Content {
			if i > 0 {
				w.indent(indent)
			}
			w.write("- ")
			w.value(item, indent+2, inFlow || isFlow(node))
		}
	}
}

func (w *yamlWriter) mapping(node *yaml.Node, indent int, inFlow bool) {
	fields := w.fields.push(node)
	slices.SortFunc(fields, func(a, b field) int { return yamlV2.compareKeys(a.key, b.key) })
	for i, f := range fields {
		if i > 0 {
			w.indent(indent)
		}
		w.write(quote(f.key, yamlV2.style(f.key, classify(f.key))))
		inner := indent + 2
		if f.value.Kind == yaml.SequenceNode {
			inner = indent
		}
		if f.value.Kind == yaml.ScalarNode || len(f.value.Content) == 0 {
			w.write(": ")
		} else {
			w.write(":\n")
			w.indent(inner)
		}
		w.value(f.value, inner, inFlow)
	}
	w.fields.pop(fields)
}

func (w *yamlWriter) scalar(value scalar, indent int) {
	text := value.text
	switch {
	case value.isString:
		style := yamlV2.style(text, classify(text))
		if style == yaml.LiteralStyle {
			w.literal(text, indent)
			return
		}
		w.wrap(quote(text, style), style, indent)
	case text == "true", text == "false", text == "null", isDecimal(text):
		w.write(text)
	default:
		w.write(reformatNumber(text))
	}
	w.write("\n")
}

func (w *yamlWriter) literal(text string, indent int) {
	w.write("|")
	if text[0] == ' ' || text[0] == '\n' {
		w.write("2")
	}
	body, endsLine := strings.CutSuffix(text, "\n")
	if !endsLine {
		w.write("-")
	} else if body == "" || strings.HasSuffix(body, "\n") {
		w.write("+")
	}
	w.write("\n")
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			w.indent(indent)
		}
		w.write(line)
		w.write("\n")
	}
}

// wrap writes text that already has its quotes, and breaks it at spaces past lineWidth.
func (w *yamlWriter) wrap(text string, style yaml.Style, indent int) {
	if strings.IndexByte(text, ' ') < 0 {
		w.write(text)
		return
	}
	column := utf8.RuneCount(w.out[bytes.LastIndexByte(w.out, '\n')+1:])
	// A space at either end of the value is never a break.
	margin := 1
	if style != 0 {
		margin = 2
	}
	written := 0
	for i, r := range text {
		if r != ' ' || column <= lineWidth || i < margin || i >= len(text)-margin || text[i-1] == ' ' ||
			text[i+1] == ' ' && style != yaml.DoubleQuotedStyle {
			column++
			continue
		}
		w.write(text[written:i])
		w.write("\n")
		w.indent(indent)
		written, column = i+1, indent
		if text[i+1] == ' ' {
			w.write(`\`)
			column++
		}
	}
	w.write(text[written:])
}

func (w *yamlWriter) write(text string) { w.out = append(w.out, text...) }

func (w *yamlWriter) indent(width int) {
	const spaces = "                                "
	for ; width > 0; width -= len(spaces) {
		w.write(spaces[:min(width, len(spaces))])
	}
}

// reformatNumber returns a JSON number as yaml.v2 prints it: an integer if it fits in 64 bits, or else a float.
func reformatNumber(text string) string {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(number, 10)
	}
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		return text
	}
	number, _ := strconv.ParseFloat(text, 64) // encoding/json wrote it, so it is valid.
	return strconv.FormatFloat(number, 'g', -1, 64)
}

// quote returns text on one line, in a plain or quoted style.
func quote(text string, style yaml.Style) string {
	if style == 0 {
		return text
	}
	if style == yaml.SingleQuotedStyle {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	const escaped, letters = "\x00\a\b\t\n\v\f\r\x1b\"\\", `0abtnvfre"\`
	out := append(make([]byte, 0, len(text)+len(text)/8+2), '"')
	for _, r := range text {
		switch {
		case r > 0xffff:
			out = fmt.Appendf(out, `\U%08X`, r)
		case r >= ' ' && r != '"' && r != '\\':
			out = utf8.AppendRune(out, r)
		case strings.ContainsRune(escaped, r):
			out = append(out, '\\', letters[strings.IndexRune(escaped, r)])
		default:
			out = fmt.Appendf(out, `\x%02X`, r)
		}
	}
	return string(append(out, '"'))
}
