package report

import (
	"strings"
	"testing"

	"kmt/internal/usage"
)

func TestANameStaysTextInADrawing(t *testing.T) {
	for name, want := range map[string]struct{ tree, mermaid string }{
		"overlays/eu-1.prod": {"overlays/eu-1.prod", "overlays/eu-1.prod"},
		`a"] --> b["`:        {`a"] --> b["`, "a#34;#93; --#62; b#91;#34;"},
		"<b>`a`#1;%%":        {"<b>`a`#1;%%", "#60;b#62;#96;a#96;#35;1#59;#37;#37;"},
		"a\nb\x1b":           {"a␊b␛", "a#9226;b#9243;"},
		"- __a__":            {"- __a__", "#45; #95;#95;a#95;#95;"},
		"1. a":               {"1. a", "1.#32;a"},
		"direction TB":       {"direction TB", "direction#32;TB"},
	} {
		var tree, mermaid strings.Builder
		nodes := []*usage.Node{{Name: name}}
		if err := Tree(&tree, nodes); err != nil || tree.String() != want.tree+"\n" {
			t.Errorf("%q as a tree: got %q, %v", name, tree.String(), err)
		}
		if err := Mermaid(&mermaid, nodes); err != nil || mermaid.String() != "flowchart LR\n  n1[\""+want.mermaid+"\"]\n" {
			t.Errorf("%q for Mermaid: got %q, %v", name, mermaid.String(), err)
		}
	}
}
