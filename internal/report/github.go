package report

import (
	"bufio"
	"cmp"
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
	annotate := func(severity diag.Severity, pos diag.Position, title, message string) {
		pos.File = pathFrom(root, pos.File)
		fmt.Fprintf(out, "::%s ", severity)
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
		fmt.Fprintf(out, "title=%s::%s\n", title, escape.GitHubMessage(message))
	}
	for _, failure := range r.Failures {
		d := diag.Of(failure.Err)
		annotate(diag.Error, cmp.Or(d.Pos, diag.Position{File: failure.Input}), "not checked", d.Message)
	}
	for _, w := range r.Warnings {
		if w.Severity == diag.Warning {
			annotate(w.Severity, w.Pos, string(w.Code), w.Message)
		}
	}
	for _, f := range r.Findings {
		annotate(f.Severity, f.Pos, string(f.Code), findingText(r, f))
	}
	for _, skipped := range r.Skipped {
		annotate(diag.Warning, diag.Position{File: skipped.Path}, "incomplete", skipped.Line("not checked"))
	}
	for _, line := range NotRendered(r.NotRendered) {
		annotate("notice", diag.Position{}, "not rendered", line)
	}
	for _, build := range r.Untraced {
		annotate("notice", diag.Position{File: build.Overlay}, "rules skipped",
			strings.TrimSpace(untracedLines([]check.Untraced{build})))
	}
	return out.Flush()
}

// pathFrom returns file relative to root. What is outside it, or not on disk like standard input, keeps its name.
func pathFrom(root, file string) string {
	path, err := filepath.EvalSymlinks(file)
	if root == "" || file == "" || err != nil {
		return file
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(diag.WorkingDir(), path)
	}
	if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return file
}
