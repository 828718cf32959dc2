package report

import (
	"cmp"
	"path/filepath"
	"strings"

	"kmt/internal/check"
	"kmt/internal/diag"
)

// An annotation is one thing that a check has to say, for a code host. Only a finding has a rule.
type annotation struct {
	level          diag.Severity
	pos            diag.Position
	rule           diag.Code
	title, message string
}

func annotations(r *check.Report) (all []annotation) {
	add := func(level diag.Severity, pos diag.Position, title, message string) {
		all = append(all, annotation{level: level, pos: pos, title: title, message: message})
	}
	for _, failure := range r.Failures {
		d := diag.Of(failure.Err)
		add(diag.Error, cmp.Or(d.Pos, diag.Position{File: failure.Input}), "not checked", d.Message)
	}
	for _, w := range r.Warnings {
		if w.Severity == diag.Warning {
			add(w.Severity, w.Pos, string(w.Code), w.Message)
		}
	}
	for _, f := range r.Findings {
		all = append(all, annotation{f.Severity, f.Pos, f.Code, string(f.Code), findingText(r, f)})
	}
	for _, skipped := range r.Skipped {
		add(diag.Warning, diag.Position{File: skipped.Path}, "incomplete", skipped.Line("not checked"))
	}
	for _, line := range NotRendered(r.NotRendered) {
		add(diag.Note, diag.Position{}, "not rendered", line)
	}
	for _, build := range r.Untraced {
		add(diag.Note, diag.Position{File: build.Overlay}, "rules skipped",
			strings.TrimSpace(untracedLines([]check.Untraced{build})))
	}
	return all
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
