package check

import (
	"regexp"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

var ignoreComment = regexp.MustCompile(`(?:^|\s)#\s*kmt:ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*)`)

// isSilenced looks for "# kmt:ignore RULE" on a finding's line, and in the comments right above it.
func isSilenced(data []byte, pos manifest.Position, rule Rule) bool {
	text, _ := manifest.Text(pos.File, data) // it has been read once already
	if !strings.Contains(text, "kmt:ignore") {
		return false
	}
	lines := strings.Split(text, "\n")
	for i := min(pos.Line, len(lines)) - 1; i >= 0; i-- {
		if i < pos.Line-1 && !strings.HasPrefix(strings.TrimSpace(lines[i]), "#") {
			break
		}
		if m := ignoreComment.FindStringSubmatch(lines[i]); m != nil && slices.Contains(strings.Fields(strings.ReplaceAll(m[1], ",", " ")), string(rule)) {
			return true
		}
	}
	return false
}
