package manifest

import (
	"regexp"
	"strconv"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/memo"
)

var (
	errorLine = memo.Regexp(`^yaml: (?:line (\d+): )?`)
	// The library counts lines from 0 in these, the parser's errors, and from 1 in the scanner's.
	parserError = memo.Regexp(`^(did not find expected (key|node content|'-'|',' or|<)|found undefined tag handle)`)
	// These are the library's errors that quote nothing. Any other may quote the document, which may be a Secret.
	fixedError = memo.Regexp(`^((did|could) not find|found|mapping (keys|values) are|block sequence entries|` +
		`map merge requires|document contains excessive|exceeded max|!!binary value contains) [\w <>%',:!\]}-]*$`)
	unknownAlias = memo.Regexp(`^unknown anchor '(.*)' referenced`)
)

// syntaxError gives an error of the YAML library its line in the file, and words that quote nothing.
func (c Chunk) syntaxError(err error) error {
	if pos, found := c.unreadable(); found {
		return pos.Errorf("not UTF-8 text, or holds a control character; save the file as UTF-8")
	}
	pos, _ := c.start()
	message := err.Error()
	if m := errorLine().FindStringSubmatch(message); m != nil {
		message = message[len(m[0]):]
		if line, err := strconv.Atoi(m[1]); err == nil {
			if parserError().MatchString(message) {
				line++
			}
			pos = c.at(min(line, strings.Count(c.Text, "\n")))
		}
	}
	if m := unknownAlias().FindStringSubmatch(message); m != nil {
		pos, _ = c.firstLine(func(line string) bool { return strings.Contains(line, "*"+m[1]) })
		return pos.Errorf("invalid YAML: an alias has no anchor; quote a value that starts with *")
	}
	if strings.HasPrefix(message, "invalid map key") {
		if at, found := c.firstLine(func(line string) bool { return strings.Contains(line, "{{") }); found {
			return at.Errorf("invalid YAML: {{ starts a template; render it first, or quote the value")
		}
	}
	if at, cause := c.usualCause(pos.Line); cause != "" {
		return at.Errorf("invalid YAML: %s", cause)
	}
	if !fixedError().MatchString(message) {
		message = "a key, tag or anchor cannot be decoded"
	}
	return pos.Errorf("invalid YAML: %s", message)
}

// usualCauses are what editors and pasting leave in a file, and the library's messages do not name.
var usualCauses = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^ *\t\s*\S`), "a tab indents this line; use spaces"},
	{regexp.MustCompile(`^ *\x{a0}|^[ -]*[\w./-]+:\x{a0}`), "unexpected no-break space; use a plain one"},
	{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it"},
	{regexp.MustCompile(`^\s*(//|/\*)`), "only # starts a comment"},
	{regexp.MustCompile(`^(<{7}|={7}|>{7})(\s|$)`), "this line marks a merge conflict; resolve it"},
}

// usualCause looks at the line where the parser gave up, and the two before it.
func (c Chunk) usualCause(last int) (at diag.Position, cause string) {
	number := 0
	for line := range strings.Lines(c.Text) {
		number++
		for _, usual := range usualCauses {
			at = c.at(number)
			if at.Line >= last-2 && at.Line <= last && usual.line.MatchString(line) {
				return at, usual.cause
			}
		}
	}
	return c.Pos, ""
}
