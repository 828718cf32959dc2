package report

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"kmt/internal/check"
	"kmt/internal/diag"
	"kmt/internal/escape"
)

// GitHub writes a check's report as the workflow commands that annotate a pull request.
// Files inside root are named from there. It is an absolute path without links, or "" for the working directory.
func GitHub(w io.Writer, r *check.Report, root string) error {
	out := bufio.NewWriter(w)
	for _, a := range annotations(r) {
		pos, message := diag.Position{File: pathFrom(root, a.pos.File), Line: a.pos.Line}, a.message
		if a.level == diag.Note {
			a.level = "notice"
		}
		fmt.Fprintf(out, "::%s ", a.level)
		if pos.File != "" {
			fmt.Fprintf(out, "file=%s,", escape.GitHubProperty(filepath.ToSlash(filepath.Clean(pos.File))))
		}
		if pos.Line > 0 {
			fmt.Fprintf(out, "line=%d,", pos.Line)
		}
		// The log shows only the message, and a step gets only ten annotations of each level.
		if pos.Line > 0 || !strings.Contains(message, pos.File) {
			message = pos.String() + ": " + message
		}
		fmt.Fprintf(out, "title=%s::%s\n", a.title, escape.GitHubMessage(message))
	}
	return out.Flush()
}
