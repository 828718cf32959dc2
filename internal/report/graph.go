package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"kmt/internal/escape"
	"kmt/internal/usage"
)

// Tree draws each node below the one that includes it. It shows the children of a node only once.
func Tree(w io.Writer, roots []*usage.Node) error {
	out, isDrawn, isAbove := bufio.NewWriter(w), map[*usage.Node]bool{}, map[*usage.Node]bool{}
	var draw func(n *usage.Node, branch, indent string)
	draw = func(n *usage.Node, branch, indent string) {
		switch {
		case isAbove[n]:
			fmt.Fprintln(out, branch+nodeLabel(n, "cycle"))
			return
		case isDrawn[n] && len(n.Children) > 0:
			fmt.Fprintln(out, branch+nodeLabel(n, "see above"))
			return
		}
		fmt.Fprintln(out, branch+nodeLabel(n))
		isDrawn[n], isAbove[n] = true, true
		for i, child := range n.Children {
			if i < len(n.Children)-1 {
				draw(child, indent+"├── ", indent+"│   ")
			} else {
				draw(child, indent+"└── ", indent+"    ")
			}
		}
		isAbove[n] = false
	}
	for _, root := range roots {
		draw(root, "", "")
	}
	return out.Flush()
}

func nodeLabel(n *usage.Node, more ...string) string {
	remarks := slices.Concat(n.Remarks, more)
	if n.Role == usage.ClusterNode {
		remarks = slices.Insert(remarks, 0, entryWords[n.Entry])
	}
	if len(remarks) == 0 {
		return escape.Line(n.Name)
	}
	return escape.Line(n.Name + " (" + strings.Join(remarks, ", ") + ")")
}

// Mermaid writes a flowchart with each node and each edge once.
func Mermaid(w io.Writer, roots []*usage.Node) error {
	out, ids := bufio.NewWriter(w), map[*usage.Node]int{}
	fmt.Fprintln(out, "flowchart LR")
	var draw func(n *usage.Node)
	draw = func(n *usage.Node) {
		if ids[n] > 0 {
			return
		}
		ids[n] = len(ids) + 1
		before, after := mermaidShape(n.Role)
		fmt.Fprintf(out, "  n%d%s\"%s\"%s\n", ids[n], before, mermaidText(nodeLabel(n)), after)
		for _, child := range n.Children {
			draw(child)
			fmt.Fprintf(out, "  n%d --> n%d\n", ids[n], ids[child])
		}
	}
	for _, root := range roots {
		draw(root)
	}
	return out.Flush()
}

func mermaidShape(role usage.Role) (before, after string) {
	switch role {
	case usage.ClusterNode:
		return "{{", "}}"
	case usage.AppNode:
		return "([", "])"
	case usage.ComponentNode:
		return "[[", "]]"
	case usage.RemoteNode, usage.PathNode:
		return "[/", "/]"
	}
	return "[", "]"
}

// mermaidText writes as an entity code whatever Mermaid could take for its own syntax, for HTML or for Markdown.
func mermaidText(text string) string {
	var safe strings.Builder
	for i, r := range text {
		isPlain := unicode.IsLetter(r) || unicode.IsDigit(r) || i > 0 && strings.ContainsRune(" /.-,()", r)
		// Markdown takes "1. " for a list, and Mermaid finds "direction TB" even inside quotes.
		startsSyntax := r == ' ' && (strings.HasSuffix(text[:i], "direction") || strings.Trim(text[:i], "0123456789.)") == "")
		if isPlain && !startsSyntax {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}
