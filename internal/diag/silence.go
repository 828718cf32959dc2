package diag

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ignoreMark starts a comment that silences a rule.
const ignoreMark = "kmt:ignore"

var ignoreComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\s)#\s*` + ignoreMark + `\s+([\w-]+(?:\s*,\s*[\w-]+)*)`)
})

// A Silencer has the lines of a file, or none if no comment in it silences anything.
type Silencer []string

// SilencerOf takes the text of a file.
func SilencerOf(text string) Silencer {
	if !strings.Contains(text, ignoreMark) {
		return nil
	}
	return strings.Split(text, "\n")
}

// Silences looks for "# kmt:ignore CODE" on a position's line, and in the comments right above it.
func (lines Silencer) Silences(pos Position, code Code) bool {
	for i := min(pos.Line, len(lines)) - 1; i >= 0; i-- {
		if i < pos.Line-1 && !strings.HasPrefix(strings.TrimSpace(lines[i]), "#") {
			break
		}
		m := ignoreComment().FindStringSubmatch(lines[i])
		if m != nil && slices.Contains(strings.Fields(strings.ReplaceAll(m[1], ",", " ")), string(code)) {
			return true
		}
	}
	return false
}
