package codec

import (
	"encoding/json"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var (
	ordinaryWords = strings.Fields("name app image nginx:1.25 v1 v2 a b Z data 100m 10Gi http://x/y 80 true é 日本語")
	// typedWords are other types to some version of YAML, or nearly so.
	typedWords = append(strings.Fields(`~ null Null NULL true True false FALSE y N yes No on OFF 0 -0 +1 -1 010 08 0x1F
		0o17 0o-7 0_o+7 0b11 0b-1 -0b1 1_000 _1 1.0 -0.0 1.5 .5 5. 1e3 1E+21 1e-7 1e999 .inf -.Inf +.INF .nan .5_0 1000000
		123456789012345678 9223372036854775807 9223372036854775808 -9223372036854775809 18446744073709551616 12:30 1:60
		-1:2:3.4 1_:5 2001-01-02 2001-1-2 2001-13-01 2001-01-02T03:04:05Z 2001-01-02t03:04:05.60+01:00
		2001-01-02T03:04:05,6Z << = aGk= /w==`), "", "2001-01-02 03:04:05")
	syntaxWords = append(strings.Fields("- -- --- ... ? : , [ ] { } # & * ! | > ' \" % @ ` \\ < . _ + 0 1 9 00 a B"),
		" ", " ", "  ", ": ", " #", "- ", "\n", "\n", "\n\n", "\n ", " \n", "\t", "\n\t", "\n#", "\n---\n")
	rareWords = []string{
		"\r", "\r\n", "\x00", "\a", "\b", "\v", "\f", "\x1b", "\x1f", "\x7f", "\u0085", "\u009f", "\u00a0", "\u2028",
		"\u2029", "\ud7ff", "\ue000", "\ufeff", "\ufffd", "\uffff", "😀", "\xff", "\xc3", "٣", "×", "è",
	}
	tags = strings.Fields("!!str !!str !!int !!bool !!float !!null !!map !!seq !!binary !!timestamp !!merge !x ! " +
		"tag:yaml.org,2002:str")
	comments = []string{"# c", "# c", "c", "# a\n# b", "# a\n\n# b", "# c\n", "\n# c", "#", " c", "# a: 'b\t", "\n"}
)

// A generator makes YAML, trees and JSON. One choice in oddness is meant to cause trouble.
type generator struct {
	intN    func(n int) int
	oddness int
}

func pick[T any](g generator, choices ...T) T { return choices[g.intN(len(choices))] }

// oneIn is false once the input of the fuzzer has run out, so that generation ends.
func (g generator) oneIn(n int) bool { return g.intN(n) == n-1 }

func (g generator) odd() bool { return g.oneIn(g.oddness) }

func (g generator) word() string {
	switch {
	case g.odd() && g.oneIn(4):
		return pick(g, rareWords...)
	case g.odd():
		return pick(g, pick(g, typedWords, syntaxWords)...)
	}
	return pick(g, ordinaryWords...)
}

func (g generator) text() string {
	var text strings.Builder
	switch g.intN(8) {
	case 5: // long enough to be folded
		for range g.intN(50) {
			text.WriteString(g.word() + pick(g, " ", " ", " ", " ", "", "  "))
		}
	case 6:
		for range g.intN(4) {
			text.WriteString(g.word() + pick(g, "\n", "\n", "\n\n", "\n  "))
		}
	case 7:
		for g.odd() || g.oneIn(2) {
			text.WriteString(pick(g, syntaxWords...))
		}
	}
	return text.String() + g.word()
}

func (g generator) key() string {
	switch {
	case g.odd() && g.oneIn(3):
		return pick(g, g.text(), g.word(), strings.Repeat("k", 126+g.intN(5)))
	case g.odd():
		return pick(g, "k", "", "-") + g.naturalKey()
	}
	return pick(g, ordinaryWords[:10]...) + pick(g, "", "-", "_", "x") + strconv.Itoa(g.intN(100))
}

func (g generator) naturalKey() string {
	key := ""
	for range 1 + g.intN(4) {
		key += pick(g, "0", "0", "1", "2", "9", "10", "a", "B", "_", ".", "é", "è", "×", "٣", "99999999999999999999")
	}
	return key
}

// file returns documents that are mostly valid objects.
func (g generator) file() string {
	var text strings.Builder
	for i := range 1 + g.intN(2) {
		if i > 0 || g.oneIn(4) {
			text.WriteString("---\n")
		}
		if g.odd() && g.oneIn(2) {
			text.WriteString(pick(g, "---\n", "--- # c\n", "--- x\n", "----\n", "...\n", "# c\n\n", "null\n---\n",
				"{}\n---\n", "[]\n---\n", "\ufeff", "%YAML 1.1\n---\n", "\n---\n", "<<: {kind: List, items: []}\n"))
		}
		kind := "Thing"
		if g.odd() && g.oneIn(3) {
			kind = pick(g, "List", "ThingList", "", "&a List") + pick(g, "", "\nitems: [{kind: A, metadata: {name: b}}]")
		}
		text.WriteString("kind: " + kind + "\nmetadata: {name: a}\n" + g.blockMapping("", 3) + g.commentLines(""))
	}
	if g.odd() && g.oneIn(3) {
		return strings.ReplaceAll(text.String(), "\n", "\r\n")
	}
	return text.String()
}

func (g generator) commentLines(indent string) string {
	if !g.oneIn(10) {
		return ""
	}
	return pick(g, "", "\n") + pick(g, indent, "", indent+"  ") + "# c\n" + pick(g, "", "\n")
}

func (g generator) lineEnd() string {
	if g.oneIn(10) {
		return " # c\n"
	}
	return "\n"
}

func (g generator) blockMapping(indent string, depth int) string {
	var text strings.Builder
	for range 1 + g.intN(4) {
		key := g.inline(g.key())
		if g.odd() && g.oneIn(8) {
			key = pick(g, "<<", "~", "null", "[a]", "''", "!!null a", "!!merge a", "*a ", "kind")
		}
		text.WriteString(g.commentLines(indent) + indent + key + ":" + g.blockValue(indent, depth))
	}
	return text.String()
}

func (g generator) blockValue(indent string, depth int) string {
	prefix := " "
	if g.odd() && g.oneIn(4) {
		prefix += pick(g, "&a", "&a", "&List", pick(g, tags[:12]...)) + " "
	}
	inner := indent + "  "
	switch choice := g.intN(10); {
	case choice >= 8 && depth > 0:
		return prefix + g.lineEnd() + g.blockMapping(inner, depth-1)
	case choice == 7 && depth > 0:
		text := prefix + g.lineEnd()
		for range 1 + g.intN(3) {
			text += g.commentLines(inner) + inner + "-" + g.blockValue(inner, depth-1)
		}
		return text
	case choice == 6:
		header := pick(g, "|", ">") + pick(g, "", "2") + pick(g, "", "-", "+")
		lines := strings.ReplaceAll(g.text(), "\n", "\n"+inner)
		return prefix + header + g.lineEnd() + inner + lines + "\n"
	case g.odd() && g.oneIn(4):
		prefix += g.lineEnd() + inner
	}
	return prefix + g.flowValue(inner, depth) + g.lineEnd()
}

func (g generator) flowValue(indent string, depth int) string {
	if g.odd() && g.oneIn(20) {
		return "*a"
	}
	if depth == 0 || !g.oneIn(5) {
		return g.inline(g.text())
	}
	brackets := pick(g, "[]", "{}")
	text := brackets[:1]
	for range g.intN(4) {
		if brackets == "{}" {
			text += g.inline(g.key()) + ": "
		}
		text += g.flowValue(indent, depth-1) + ", "
		if g.odd() {
			text += g.lineEnd() + g.commentLines(indent) + indent
		}
	}
	return text + brackets[1:]
}

func (g generator) inline(text string) string {
	isPlain := text == "" || classify(text) == 0 && !looksLikeSyntax(text)
	switch choice := g.intN(5); {
	case isPlain && choice < 3:
		return text
	case classify(text) == 0 && choice < 4:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

// mutate changes a tree as transformers do, and in worse ways.
func (g generator) mutate(root *yaml.Node) {
	nodes := allNodes(root)
	var values []*yaml.Node
	for _, node := range nodes {
		for i, child := range node.Content {
			if node.Kind == yaml.SequenceNode || i%2 == 1 {
				values = append(values, child)
			}
		}
	}
	for range min(len(values), 1+g.intN(5)) {
		node, value := pick(g, nodes...), pick(g, values...)
		if !g.odd() {
			node = value
		}
		switch g.intN(10) {
		case 0:
			value.Value, value.Tag = g.text(), pick(g, "", value.Tag)
		case 1:
			*value = yaml.Node{Kind: yaml.ScalarNode, Value: pick(g, typedWords...), Style: value.Style}
		case 2:
			node.Tag, node.Line, node.Column = "", -1, -1
		case 3:
			node.Style = pick(g, 0, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle,
				yaml.FlowStyle)
		case 4:
			value.Kind, value.Tag, value.Content = pick(g, yaml.MappingNode, yaml.SequenceNode), "", nil
		case 5:
			if node.Kind != yaml.DocumentNode && len(node.Content) > 0 && value.Kind == yaml.ScalarNode {
				node.Content[len(node.Content)-1] = value
			}
		case 6:
			if g.odd() {
				node.Tag, node.Style = pick(g, tags...), pick(g, node.Style, yaml.Style(g.intN(64)))
			}
		default:
			for g.odd() {
				node = pick(g, nodes...)
				*pick(g, &node.HeadComment, &node.LineComment, &node.FootComment) = pick(g, pick(g, comments...), g.word())
			}
		}
	}
}

// json returns an object that need not have come from YAML.
func (g generator) json(depth int) string {
	quoted := func(text string) string {
		data, _ := json.Marshal(text)
		return string(data)
	}
	var fields []string
	for range g.intN(5) {
		value := quoted(g.text())
		if depth > 0 && g.oneIn(3) {
			value = g.json(depth - 1)
		} else if g.oneIn(4) {
			value = pick(g, "null", "true", "0", "-0", "1.0", "999999", "1000000", "1e21", "1e-7", "0.25", "1e300")
		}
		fields = append(fields, quoted(g.key())+":"+pick(g, value, value, "["+value+",[]]", "[["+value+"]]"))
	}
	return "{" + strings.Join(fields, ",") + "}"
}
