package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/input"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/realname"
	"kmt/internal/target"
)

// New checks the targets that a change affects, before and after it, and reports only what the change brings.
// The caller has isolated them.
func New(ctx context.Context, loader *input.Loader, s *target.Selection, opts Options) (*Report, error) {
	log, inputs := opts.Log, Selected(loader, s)
	side := func(inputs Inputs) (*checker, error) {
		opts.Log = &diag.Log{Print: func(diag.Diagnostic) {}}
		return run(ctx, inputs, opts)
	}
	now, err := side(inputs)
	if err != nil {
		return nil, err
	}
	warnings := now.Log.Flush()
	if len(now.report().Findings)+len(now.failures)+len(warnings) > 0 {
		old := Selected(loader, s.AtBase())
		old.tree = s.Old
		then, err := side(old)
		if err != nil {
			return nil, err
		}
		now.markOld(then)
		inputs.Skipped = slices.Concat(inputs.Skipped, now.excuse(then, s))
		warnings = withoutOld(warnings, then.Log.Flush())
	}
	log.Add(warnings...)
	now.Log = log
	report := now.finish(inputs)
	report.OnlyNew = true
	return report, s.Old.Err()
}

// A trait is one way to know a finding again. None has a line number.
type trait struct {
	// target is where it is found, meaning what it says of which object, and source the line of YAML that it is at.
	target, meaning, source string
}

// matchings go from the closest to the loosest. The meaning outlasts a move to another line or file, and the source a
// new prefix or namespace. Either outlasts a move to another target.
var matchings = []func(trait) trait{
	func(t trait) trait { return t },
	func(t trait) trait { return trait{target: t.target, meaning: t.meaning} },
	func(t trait) trait { return trait{target: t.target, source: t.source} },
	func(t trait) trait { return trait{meaning: t.meaning} },
	func(t trait) trait { return trait{source: t.source} },
}

// markOld lets each finding of the base revision account for one of the work tree, so that a second of the same is new.
func (c *checker) markOld(then *checker) {
	before, after := then.traits(), c.traits()
	for _, narrow := range matchings {
		left := map[trait][]int{}
		for i, old := range before {
			if !old.isOld {
				left[narrow(old.trait)] = append(left[narrow(old.trait)], i)
			}
		}
		for _, f := range after {
			if key := narrow(f.trait); !f.isOld && len(left[key]) > 0 {
				f.isOld, before[left[key][0]].isOld, left[key] = true, true, left[key][1:]
			}
		}
	}
}

type knownFinding struct {
	*Finding
	trait
}

// traits returns those of the findings that would be reported.
func (c *checker) traits() (all []knownFinding) {
	lines := map[string][]string{}
	for _, in := range c.inputs {
		for i := range in.findings {
			f := &in.findings[i]
			if c.isCleared(*f) || f.silenced {
				continue
			}
			if _, isSplit := lines[f.Pos.File]; !isSplit {
				lines[f.Pos.File] = strings.Split(manifest.Whole(f.Pos.File, in.dataOf(f.Pos.File)).Text, "\n")
			}
			all = append(all, knownFinding{f, f.trait(in.name, lines[f.Pos.File])})
		}
	}
	return all
}

func (f Finding) trait(target string, lines []string) trait {
	id := f.Object
	id.Name, _ = realname.Stem(id.Name)
	t := trait{target: target, meaning: fmt.Sprintln(f.Code, f.Severity, id, steady(f.Path.String()), steady(f.Message))}
	if f.Pos.Line < 1 || f.Pos.Line > len(lines) || f.Approximate {
		t.source = t.meaning
		return t
	}
	t.source = fmt.Sprintln(f.Code, f.Severity, id.Kind, f.Path.Keys(), f.Pos.File, strings.TrimSpace(lines[f.Pos.Line-1]))
	if f.rule.severalPerField {
		t.source += steady(f.Message)
	}
	return t
}

// unsteady matches a line number, a place in a list, and the hash of a generated name.
var unsteady = memo.Regexp(`(\.(?:ya?ml|json|env|properties|txt)|Kustomization):\d+|\b(lines?) \d+|\[\d+\]|` +
	`-[2456789bcdfghkmt]{10}\b`)

// steady takes out of a text what an unrelated edit can shift.
func steady(text string) string { return unsteady().ReplaceAllString(text, "$1$2") }

func withoutOld(warnings, old []diag.Diagnostic) []diag.Diagnostic {
	key := func(d diag.Diagnostic) string { return d.Pos.File + " " + steady(d.Message) }
	left := map[string]int{}
	for _, d := range old {
		left[key(d)]++
	}
	return slices.DeleteFunc(warnings, func(d diag.Diagnostic) bool {
		left[key(d)]--
		return left[key(d)] >= 0
	})
}

// excuse takes out the failures of targets that were broken before, and whose own files the change leaves alone.
// One that only lacks a flag is not broken.
func (c *checker) excuse(then *checker, s *target.Selection) (excused []diag.Skipped) {
	failed := map[string]bool{}
	for _, f := range then.failures {
		failed[f.Target] = diag.Of(f.Err).Code != diag.HostRefused
	}
	mayFail := map[string]bool{}
	for _, p := range s.Pairs {
		if !s.EditsOwnFiles(p) {
			mayFail[p.New.Name] = failed[p.Old.Name] && p.New.MissingFlag() == ""
		}
	}
	c.failures = slices.DeleteFunc(c.failures, func(f Failure) bool {
		isExcused := mayFail[f.Target] && diag.Of(f.Err).Code != diag.HostRefused
		if isExcused {
			excused = append(excused, diag.BrokenBefore(f.Target, f.Err.Error()))
		}
		return isExcused
	})
	return excused
}
