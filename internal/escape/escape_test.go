package escape

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"café\t日本 👩‍💻":         "café\t日本 👩‍💻",
		"\x1b[2J\r\n\x00":      "␛[2J␍␊␀",
		"\x7f\u009b\u2028":     `\u007f\u009b\u2028`,
		"a\u202eb\u200b\ufeff": `a\u202eb\u200b\ufeff`,
		"\x9b":                 "\ufffd",
	} {
		if got := Line(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestMessageLetsNoLinePassForANewOne(t *testing.T) {
	if got, want := Message("a\r\nerror: b\n"), "a␍\n  error: b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFileName(t *testing.T) {
	for in, want := range map[string]string{
		"apps.v1.Deployment.web_1": "apps.v1.Deployment.web_1",
		"system:node":              "system%3Anode",
		`../a\b`:                   "%2E.%2Fa%5Cb",
		"%3A é":                    "%253A%20%C3%A9",
	} {
		if got := FileName(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func FuzzEscape(f *testing.F) {
	f.Add("a:\x1b\n", "a%3A%1B%0A")
	f.Add(strings.Repeat("/", 300), strings.Repeat("/", 301))
	f.Add("..", "\xc2")
	f.Fuzz(func(t *testing.T, a, b string) {
		line := Line(a)
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) || Line(line) != line {
			t.Errorf("Line gave %q", line)
		}
		name := FileName(a)
		if a != "" && (!filepath.IsLocal(name) || filepath.Base(name) != name || name[0] == '.' || len(name) > 200) {
			t.Errorf("FileName gave %q", name)
		}
		if a != b && name == FileName(b) {
			t.Errorf("both are named %q", name)
		}
	})
}
