package helm

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"kmt/internal/memo"
)

// A call is one that has a replacement.
type call struct {
	// name is its key among the replacements. start and end are where the text has that.
	name       string
	start, end int
}

var mayCall = memo.Regexp(`\b(?:` + strings.Join(slices.Sorted(maps.Keys(fixedCalls)), "|") +
	`|buildCustomCert|lookup|keys|Has)\b`)

// callsIn returns none for a text that is no template.
func callsIn(text []byte) (calls []call) {
	if !bytes.Contains(text, []byte("{{")) || !mayCall().Match(text) {
		return nil
	}
	tree, trees := parse.New("\x00"), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(string(text), "", "", trees); err != nil {
		return nil
	}
	for _, tree := range trees {
		for queue := []parse.Node{tree.Root}; len(queue) > 0; queue = append(queue[1:], childrenOf(queue[0])...) {
			switch node := queue[0].(type) {
			case *parse.IdentifierNode:
				if replacementOf(node.Ident).name != "" {
					calls = append(calls, call{node.Ident, int(node.Pos), int(node.Pos) + len(node.Ident)})
				}
			case *parse.FieldNode, *parse.VariableNode:
				chain := node.String()
				start := int(node.Position()) - 1 - strings.IndexByte(chain[1:], '.') // its position is its second part's
				if strings.HasSuffix(chain, hasAPI) && start >= 0 && bytes.HasPrefix(text[start:], []byte(chain)) {
					calls = append(calls, call{hasAPI, start, start + len(chain)})
				}
			}
		}
	}
	return calls
}

func replacementOf(name string) replacement { return cmp.Or(fixedCalls[name], otherCalls[name]) }

func childrenOf(node parse.Node) (children []parse.Node) {
	ofBranch := func(b parse.BranchNode) []parse.Node { return []parse.Node{b.Pipe, b.List, b.ElseList} }
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			return node.Nodes
		}
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			children = append(children, node.Cmds[i].Args...)
		}
	case *parse.ActionNode:
		return []parse.Node{node.Pipe}
	case *parse.TemplateNode:
		return []parse.Node{node.Pipe}
	case *parse.ChainNode:
		return []parse.Node{node.Node}
	case *parse.IfNode:
		return ofBranch(node.BranchNode)
	case *parse.RangeNode:
		return ofBranch(node.BranchNode)
	case *parse.WithNode:
		return ofBranch(node.BranchNode)
	}
	return children
}

// replaceCalls takes the calls that callsIn has found in a text.
func replaceCalls(text []byte, calls []call, fixes, trapsLookup bool) []byte {
	var edits []call // the name is the new text
	for _, c := range calls {
		if c.name == lookup && !trapsLookup || c.name != lookup && !fixes {
			continue
		}
		r := replacementOf(c.name)
		edits = append(edits, call{r.name, c.start, c.end})
		if r.then != "" {
			end := c.end + argumentsLength(text[c.end:])
			edits = append(edits, call{" | " + r.then + " ", end, end})
		}
	}
	slices.SortFunc(edits, func(a, b call) int { return b.start - a.start })
	for _, e := range edits {
		text = slices.Concat(text[:e.start], []byte(e.name), text[e.end:])
	}
	return text
}

var stringOrDelimiter = memo.Regexp(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\x60[^\x60]*\x60|[()|]|(?:\s-)?\}\}`)

// argumentsLength takes what follows the name of a function in a template that parses.
func argumentsLength(text []byte) (length int) {
	for depth := 0; ; {
		at := stringOrDelimiter().FindIndex(text[length:])
		switch first := text[length+at[0]]; {
		case first == '"' || first == '\'' || first == '`':
		case first == '(':
			depth++
		case depth == 0:
			return length + at[0]
		case first == ')':
			depth--
		}
		length += at[1]
	}
}

func varies(calls []call) bool {
	return slices.ContainsFunc(calls, func(c call) bool { return fixedCalls[c.name].name != "" })
}
