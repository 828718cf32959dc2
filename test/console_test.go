package test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// A consoleStep is one "$ command" of a console block, and the lines shown below it.
type consoleStep struct {
	line    int
	command string
	output  []string
}

var hereDocument = regexp.MustCompile(`(?:^|[^<])<<\s*['"]?(\w+)`)

// consoleSteps reads the console blocks of a Markdown page. A command goes on past
// a line that ends in a backslash or a pipe, and to the end of its here-document.
func consoleSteps(source []byte) (steps []consoleStep, err error) {
	page := goldmark.DefaultParser().Parse(text.NewReader(source))
	err = ast.Walk(page, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		block, ok := node.(*ast.FencedCodeBlock)
		if !ok || !entering || string(block.Language(source)) != "console" {
			return ast.WalkContinue, nil
		}
		var step *consoleStep
		for _, segment := range block.Lines().Sliced(0, block.Lines().Len()) {
			line := strings.TrimSuffix(string(segment.Value(source)), "\n")
			number := 1 + bytes.Count(source[:segment.Start], []byte("\n"))
			switch {
			case step != nil && isUnfinished(step.command):
				step.command += "\n" + line
			case strings.HasPrefix(line, "$ "):
				steps = append(steps, consoleStep{line: number, command: line[2:]})
				step = &steps[len(steps)-1]
			case step == nil:
				return ast.WalkStop, fmt.Errorf("%d: a console block must start with a $ command", number)
			default:
				step.output = append(step.output, strings.TrimRight(line, " "))
			}
		}
		return ast.WalkContinue, nil
	})
	return steps, err
}

func isUnfinished(command string) bool {
	if m := hereDocument.FindStringSubmatch(command); m != nil {
		return !strings.HasSuffix(command, "\n"+m[1])
	}
	return strings.HasSuffix(command, `\`) || strings.HasSuffix(command, "|")
}

// outputLines drops the spaces that end a line, which editors strip from a page.
func outputLines(output string) (lines []string) {
	for line := range strings.Lines(output) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

// matches reports whether got is what a page shows. A line of "..." stands for any lines, or none.
func matches(shown, got []string) bool {
	gap := slices.IndexFunc(shown, func(line string) bool { return strings.TrimSpace(line) == "..." })
	if gap < 0 {
		return slices.EqualFunc(shown, got, matchesLine)
	}
	if len(got) < gap || !slices.EqualFunc(shown[:gap], got[:gap], matchesLine) {
		return false
	}
	for rest := gap; rest <= len(got); rest++ {
		if matches(shown[gap+1:], got[rest:]) {
			return true
		}
	}
	return false
}

func TestConsoleBlocksAreCutIntoSteps(t *testing.T) {
	page := "```sh\n$ not run\n```\n\n```console\n$ a \\\n  b\nout\n$ cat <<'EOF'\n$ text\nEOF\n$ c\n```\n"
	want := []consoleStep{{6, "a \\\n  b", []string{"out"}}, {9, "cat <<'EOF'\n$ text\nEOF", nil}, {12, "c", nil}}
	got, err := consoleSteps([]byte(page))
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(consoleStep{})); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestShownOutputMatchesOnlyWhatWasPrinted(t *testing.T) {
	for shown, want := range map[string]bool{
		"a b c": true, "...": true, "a ... c": true, "a ... b c ...": true, "... b ...": true,
		"": false, "a b": false, "b ...": false, "... b": false, "a ... c ... b": false, "a b c d ...": false,
	} {
		if got := matches(strings.Fields(shown), []string{"a", "b", "c"}); got != want {
			t.Errorf("%q against a b c: got %t", shown, got)
		}
	}
}

// matchesLine takes an ellipsis for a part that differs from run to run, such as a path or a date.
func matchesLine(shown, got string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".+") + "$").MatchString(got)
}
