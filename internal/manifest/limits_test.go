package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"kmt/internal/diag"
)

// nested returns several ways to put a scalar inside that many collections.
func nested(levels int) map[string]string {
	var indented, unusual strings.Builder
	for i := range levels {
		fmt.Fprintf(&indented, "%*sa:\n", i, "")
		fmt.Fprintf(&unusual, "%*sa:\u2028", i, "")
	}
	wrap := func(left, right string, n int) string {
		return strings.Repeat(left, n) + "x" + strings.Repeat(right, n) + "\n"
	}
	return map[string]string{
		"brackets":            wrap("[", "]", levels),
		"brackets in quotes":  wrap(`["]",`, "]", levels),
		"brackets in comment": wrap("[ #]\n", "]", levels),
		"dashes":              wrap("- ", "", levels),
		"indentation":         indented.String(),
		"Unicode line breaks": unusual.String(),
		"aliases": "a: &a " + wrap("[", "]", levels/2) + "b: " +
			strings.Replace(wrap("[", "]", levels-levels/2-1), "x", "*a", 1),
	}
}

func TestDepthLimit(t *testing.T) {
	for _, levels := range []int{MaxDepth - 1, MaxDepth + 1, 20_000} {
		for name, text := range nested(min(levels, 2_000)) {
			if name == "brackets" {
				text = strings.Repeat("[", levels) + strings.Repeat("]", levels)
			}
			err := CheckLimits(Chunk{Text: text})
			if refused := err != nil && strings.Contains(err.Error(), "limit of 200 levels"); refused != (levels > MaxDepth) {
				t.Errorf("%s, %d levels: %v", name, levels, err)
			}
		}
	}
	deep := `{"a": ` + strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1) + "}\n"
	if _, err := (Chunk{Text: deep}).Values(); err == nil || !strings.Contains(err.Error(), "limit of 200 levels") {
		t.Errorf("JSON: %v", err)
	}
}

func aliasing(anchor string, uses int) Chunk {
	return Chunk{
		Text: "a: &a " + anchor + "\nb: [" + strings.Repeat("*a,", uses) + "]\n", Pos: diag.Position{File: "f", Line: 1},
	}
}

func TestAliasLimits(t *testing.T) {
	hundred := "[" + strings.Repeat("x,", 99) + "]"
	full := aliasing(hundred, 1000)
	for name, test := range map[string]struct {
		chunks []Chunk
		want   string
	}{
		"at the limit":   {[]Chunk{full, full, full, full, full}, "<nil>"},
		"one alias more": {[]Chunk{aliasing(hundred, 1001)}, "f:2: aliases expand past the limit of 100000 values"},
		"one document more": {[]Chunk{full, full, full, full, full, full},
			"f:1: the file's aliases expand past the limit of 500000 values"},
		"a long scalar": {[]Chunk{aliasing(strings.Repeat("x", 64_000), 100)},
			"f:2: aliases expand past the limit of 100000 values"},
		"its own anchor": {[]Chunk{aliasing("[*a]", 0)},
			"f:1: an alias is inside its own anchor, so it expands without end"},
		"not YAML": {[]Chunk{{Text: "if (&a && *a) {\n"}}, "<nil>"},
	} {
		if got := fmt.Sprint(CheckLimits(test.chunks...)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	data := make([]byte, MaxFileSize+1)
	if got, err := ReadAll("f", bytes.NewReader(data[1:])); err != nil || len(got) != MaxFileSize {
		t.Errorf("at the limit: %d bytes, %v", len(got), err)
	}
	if _, err := ReadAll("f", bytes.NewReader(data)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

// FuzzLimits holds that the quick look never spares a document which measuring it would refuse.
// It repeats its input, since chance alone would never nest 200 levels.
func FuzzLimits(f *testing.F) {
	for _, seed := range [][2]string{
		{"[", "]"}, {"[a: ", "]"}, {"- ", ""}, {"? ", ""}, {`{"}": `, "}"}, {"&a [*a,", "]"}, {"[!a] ", "]"},
	} {
		f.Add("", seed[0], seed[1], uint8(101))
	}
	f.Fuzz(func(t *testing.T, start, left, right string, n uint8) {
		chunk := Chunk{Text: start + strings.Repeat(left, int(n)) + "x" + strings.Repeat(right, int(n)) + "\n"}
		if _, err := chunk.measure(); err != nil && CheckLimits(chunk) == nil {
			t.Fatalf("let through: %v", err)
		}
	})
}
