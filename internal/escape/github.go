package escape

import "strings"

// GitHubMessage makes s the message of a GitHub Actions workflow command, and nothing more.
func GitHubMessage(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "%", "%25"), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "%0A")
}

// GitHubProperty makes s the value of one of such a command's properties.
func GitHubProperty(s string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(GitHubMessage(s))
}
