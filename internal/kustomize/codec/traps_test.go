package codec

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const header = "kind: Thing\nmetadata: {name: a}\n"

// traps holds the rest of a file that starts with header.
var traps = map[string]string{
	"anchor and alias":     "a: &x {b: 1}\nc: *x\n",
	"alias in an anchor":   "a: &x [1]\nb: &y {c: *x}\nd: [*y, *x]\n",
	"anchor used again":    "a: &x 1\nb: *x\nc: &x {d: 2}\ne: *x\n",
	"anchored key":         "&x a: 1\nb: *x\n",
	"alias as a key":       "a: &x k\nb: *x\n*x : 1\n",
	"alias, then a merge":  "a: &x {b: 1}\nc: &y {d: *x}\ne: {<<: *y, f: *x}\n",
	"unused anchor":        "a: &x 1\n",
	"merge key":            "a: {<<: {b: 1}, c: 2}\n",
	"quoted merge key":     "a: {'<<': 1}\n",
	"merge key as a value": "a: <<\nb: '<<'\n",
	"empty key":            "'': 1\n",
	"null keys":            "a: {~: 1}\nb: {null: 2}\n",
	"list as a key":        "[a]: 1\n",
	"number as a key":      "a: {80: x}\n",
	"repeated key":         "a: 1\na: 2\n",
	"long keys":            strings.Repeat("k", 128) + ": 1\n---\n" + header + strings.Repeat("k", 129) + ": 1\n",
	"key of two lines":     "\"a\\nb\": 1\n",
	"key order":            "a: {a10: 1, a2: 1, a02: 1, aB: 1, a_: 1, é: 1, ×: 1}\nb: {a1b: 1, a1_: 1}\n",
	"key order in a cycle": "a: {v2: 1, v10: 1, v1beta: 1}\n",

	"list":                 "---\nkind: ThingList\nitems: [{kind: A, metadata: {name: b}}]\n---\n" + header,
	"list without items":   "---\nkind: AllowList\n",
	"list by a merge":      "---\n<<: {kind: List, items: []}\n",
	"empty documents":      "---\n---\n# c\n---\nnull\n---\n{}\n---\n[]\n---",
	"text after separator": "--- a\n",
	"Windows line ends":    "a: |\r\n  b\r\n--- # c\r\n" + header,
	"no name":              "---\nkind: A\n",

	"layout":              "a: [[1, [2]], {b: [c], d: {}}, []]\n",
	"folding":             "a: " + strings.Repeat("é b ", 50) + "\n" + strings.Repeat("k ", 60) + "k: a b\n",
	"folding in quotes":   "a: '" + strings.Repeat(" a  b", 50) + " '\nb: \"" + strings.Repeat("\\t  ", 70) + "\"\n",
	"double quotes":       `a: ["\t", "\r", "a \nb", "a\nb ", "😀", "\e\x01", "yes", "1e3", "12:30", "2001-01-02", ""]`,
	"single quotes":       `a: ["*a", "a: b", "a #b", " a", "a ", "-", "a:", "---", "it's", "0o-7"]`,
	"blocks":              `a: ["a\n", "a\nb", "a\n\n", "\n", " a\nb", "\na"]`,
	"blank end":           "a: |+\n  b\n\n",
	"blank end, comment":  "a: |+\n  b\n\n# c\n",
	"folded block":        "a: >\n  b\n\n  c\nd: >\n  e\n    f\n  g\nh: >+\n  i\n\n",
	"block with a margin": "a: |2\n    b\nc:\n- >2\n   d\n  e\n",
	"block with a tab":    "a: |2\n  \tb\n",

	"numbers":             "a: [010, 0x1F, 1_000, +1, -0, -0.0, 1.0, 1e3, 1e21, 1000000, 18446744073709551615]\n",
	"floats":              "a: [0.000001, 1e-7, 1234567.5, 1e19, 1e20, -1e19, 9.223372036854775808e18, 5e-324]\n",
	"infinity":            "a: .inf\n",
	"times":               "a: 2001-01-02\nb: 2001-01-02T03:04:05Z\nc: [2001-01-02T03:04:05Z]\n",
	"empty values":        "a:\nb: {c: }\nd: ~\n",
	"explicit tags":       "a: !!str 1\nb: !!float 1\nc: !!binary aGk=\nd: !x y\n---\n" + header + "e: !!set {}\n",
	"binary is not UTF-8": "a: !!binary /w==\n",
	"delete character":    `a: "\x7f"`,
	"other line breaks":   `a: ["a\Nb", "a\Lb", "\uFEFFa", "\uFFFD"]`,
	"comment before flow": "a: # c\n  [b]\nd: # e\n  {}\n",
	"comment in flow":     "a: [b, # c\n  d]\n",
}

func TestTraps(t *testing.T) {
	for name, text := range traps {
		t.Run(name, func(t *testing.T) { (&comparison{TB: t}).file([]byte(header + text)) })
	}
}

func TestNodesLeftByTransformers(t *testing.T) {
	for _, text := range []string{"a: x\nb: x", "a: {b: x}", "a: # c\nb:\n- x # d\n\n# e"} {
		for _, value := range []string{"", "1", "1.0", "true", "x", "x\ny", "x\n\n"} {
			for _, tag := range []string{"", yaml.NodeTagString, yaml.NodeTagInt, yaml.NodeTagNull} {
				for _, style := range []yaml.Style{0, yaml.SingleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle} {
					for _, kind := range []yaml.Kind{yaml.ScalarNode, yaml.SequenceNode, yaml.MappingNode} {
						node := yaml.MustParse(text)
						target := node.Content()[1]
						if len(target.Content) > 0 {
							target = target.Content[1]
						}
						*target = yaml.Node{Kind: kind, Tag: tag, Style: style, Value: value, Line: -1}
						(&comparison{TB: t}).document(node)
					}
				}
			}
		}
	}
}

func TestFromJSONOfOtherValues(t *testing.T) {
	deep := strings.Repeat(`{"a":`, maxDepth+1) + "1" + strings.Repeat("}", maxDepth+1)
	for _, text := range []string{"", "null", "[]", "1", "{", `{"a":1e999}`, `{"a":1,"a":2}`, `{"a":"\tb\n"}`, deep} {
		(&comparison{TB: t}).fromJSON([]byte(text))
	}
}

func TestLargeFileKeepsItsOrder(t *testing.T) {
	var text strings.Builder
	for i := 0; text.Len() < parallelSize; i++ {
		fmt.Fprintf(&text, "%sa: %d%s\n---\n", header, i, strings.Repeat("x", 2000))
	}
	c := comparison{TB: t}
	c.read([]byte(text.String()))
	c.read([]byte(text.String() + "a: ["))
	if c.reads.direct != 1 {
		t.Error("the valid file went to kustomize")
	}
}

func TestDocumentIsSafeToShare(t *testing.T) {
	doc, err := NewDocument(yaml.MustParse("b: [1.5]\na: {c: d}\n"))
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			fields, _ := doc.Fields()
			clear(fields["a"].(map[string]any))
			json, _ := doc.JSON()
			clear(json)
			if text, err := doc.YAML(); string(text) != "a:\n  c: d\nb:\n- 1.5\n" {
				t.Errorf("got %q, %v", text, err)
			}
		})
	}
	group.Wait()
}
