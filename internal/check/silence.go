package check

import (
	"regexp"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

var ignoreComment = regexp.MustCompile(`(?:^|\s)#\s*kmt:ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*)`)

// isSilenced looks for "# kmt:ignore RULE" on a finding's line, and in the comments right above it.
func (in *checkedInput) isSilenced(pos diag.Position) bool {
	lines, _ := in.silencers.Get(pos.File, func() ([]string, error) {
		data, isOwn := in.Files[pos.File]
		if !isOwn && in.app != nil {
			data = in.file(pos.File)
		}
		return linesIfSilencing(pos.File, data), nil
	})
	return silences(lines, pos, in.rule.code)
}

// linesIfSilencing returns the lines of a file, or none if it has no such comment.
func linesIfSilencing(name string, data []byte) []string {
	text, _ := manifest.Text(name, data) // it has been read once already
	if !strings.Contains(text, "kmt:ignore") {
		return nil
	}
	return strings.Split(text, "\n")
}

func silences(lines []string, pos diag.Position, rule diag.Code) bool {
	for i := min(pos.Line, len(lines)) - 1; i >= 0; i-- {
		if i < pos.Line-1 && !strings.HasPrefix(strings.TrimSpace(lines[i]), "#") {
			break
		}
		m := ignoreComment.FindStringSubmatch(lines[i])
		if m != nil && slices.Contains(strings.Fields(strings.ReplaceAll(m[1], ",", " ")), string(rule)) {
			return true
		}
	}
	return false
}
