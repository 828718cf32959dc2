package escape

import (
	"regexp"
	"strings"
)

// GitHub's runner reads a command from a line that starts with ::name:: after any white space, and from ##[name]
// anywhere in a line (actions/runner, ActionCommand.cs). Every name starts with three letters, which spares
// text such as "::1 localhost" and ${x##[a-z]}.
var (
	lineCommand   = regexp.MustCompile(`^([\s\p{Z}]*):(:[A-Za-z]{3}[^ :]*(?: .*)?::)`)
	inlineCommand = regexp.MustCompile(`##(\[[A-Za-z]{3}[\w-]*[] ])`)
)

// withoutCommands writes one character of each workflow command in a line as \uXXXX.
func withoutCommands(line string) string {
	if strings.Contains(line, "::") {
		line = lineCommand.ReplaceAllString(line, `$1\u003a$2`)
	}
	return withoutInlineCommands(line)
}

func withoutInlineCommands(text string) string {
	if !strings.Contains(text, "##[") {
		return text
	}
	return inlineCommand.ReplaceAllString(text, `#\u0023$1`)
}

// GitHubMessage makes s the message of a GitHub Actions workflow command, and nothing more.
func GitHubMessage(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "%", "%25"), "\n")
	for i, line := range lines {
		lines[i] = visible(line)
	}
	return strings.Join(lines, "%0A")
}

// GitHubProperty makes s the value of one of such a command's properties.
func GitHubProperty(s string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(GitHubMessage(s))
}
