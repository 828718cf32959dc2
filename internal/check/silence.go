package check

import (
	"regexp"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

var ignoreComment = regexp.MustCompile(`(?:^|\s)#\s*kmt:ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*)`)

// isSilenced looks for "# kmt:ignore RULE" on a finding's line, and in the comments right above it.
func (p *Part) isSilenced(pos manifest.Position, rule Rule) bool {
	lines, _ := p.silencers.Get(pos.File, func() ([]string, error) { return linesIfSilencing(pos.File, p.files[pos.File]), nil })
	return silences(lines, pos, rule)
}

// linesIfSilencing returns the lines of a file, or none if it has no such comment.
func linesIfSilencing(name string, data []byte) []string {
	text, _ := manifest.Text(name, data) // it has been read once already
	if !strings.Contains(text, "kmt:ignore") {
		return nil
	}
	return strings.Split(text, "\n")
}

func silences(lines []string, pos manifest.Position, rule Rule) bool {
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
