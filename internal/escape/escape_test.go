package escape

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"café\t日本 👩‍💻":                "café\t日本 👩‍💻",
		"\x1b[2J\r\n\x00":             "␛[2J␍␊␀",
		"\x7f\u009b\u2028":            `\u007f\u009b\u2028`,
		"a\u202eb\u200b\ufeff":        `a\u202eb\u200b\ufeff`,
		" \u00a0::error file=a::b":    " \u00a0\\u003a:error file=a::b",
		"a ##[error]b ##[add-mask x]": `a #\u0023[error]b #\u0023[add-mask x]`,
		"::1 ${a##[a-z]} a::error::":  "::1 ${a##[a-z]} a::error::",
		"\x9b":                        "\ufffd",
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

func TestJSONIsSafeToPrintAndMeansTheSame(t *testing.T) {
	const text = "\u009b\u202e\x7f <##[error]> \\##[error]"
	var out strings.Builder
	var back string
	if err := errors.Join(JSON(&out, text, ""), json.Unmarshal([]byte(out.String()), &back)); err != nil || back != text {
		t.Errorf("%s decodes to %q: %v", &out, back, err)
	}
	if line := strings.TrimSuffix(out.String(), "\n"); Line(line) != line {
		t.Errorf("%q is not safe to print", line)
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
		if !utf8.ValidString(line) ||
			strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) || Line(line) != line {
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
