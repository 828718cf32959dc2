package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"kmt/internal/check"
	"kmt/internal/escape"
	"kmt/internal/manifest"
)

// GitHub writes a check's report as the workflow commands that annotate a pull request.
func GitHub(w io.Writer, r *check.Report) error {
	out := bufio.NewWriter(w)
	annotate := func(severity string, pos manifest.Position, title, message string) {
		fmt.Fprintf(out, "::%s file=%s,", severity, escape.GitHubProperty(filepath.ToSlash(filepath.Clean(pos.File))))
		if pos.Line > 0 {
			fmt.Fprintf(out, "line=%d,", pos.Line)
		}
		fmt.Fprintf(out, "title=%s::%s\n", title, escape.GitHubMessage(message))
	}
	for _, failure := range r.Failures {
		pos, err := manifest.Position{File: failure.Input}, failure.Err
		if located, ok := errors.AsType[*manifest.Error](err); ok {
			pos, err = located.Pos, located.Err
		}
		annotate("error", pos, "not checked", err.Error())
	}
	for _, f := range r.Findings {
		annotate(f.Rule.Severity(), f.Pos, string(f.Rule), findingText(r, f))
	}
	for _, skipped := range r.Skipped {
		annotate("warning", manifest.Position{File: skipped.Path}, "incomplete", skipped.Line("not checked"))
	}
	return out.Flush()
}
