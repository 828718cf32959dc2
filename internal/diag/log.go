package diag

import (
	"fmt"
	"slices"
)

// A Log is the one route for a command's warnings. It prints each once, and keeps them for reports and --strict.
// A nil Log discards them. It is for one goroutine: parallel work returns its warnings, so that their order is fixed.
type Log struct {
	Print func(Diagnostic)
	// Mask, if set, hides the credentials in a message.
	Mask func(string) string

	all  []Diagnostic
	seen map[string]bool
	held []Diagnostic // the deprecations that Flush has yet to print
}

// Add records warnings, and prints those that are new. Deprecations wait for Flush.
func (l *Log) Add(warnings ...Diagnostic) {
	if l == nil {
		return
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	for _, d := range warnings {
		if l.Mask != nil {
			d.Pos.File, d.Message = l.Mask(d.Pos.File), l.Mask(d.Message)
		}
		if l.seen[d.Error()] {
			continue
		}
		l.seen[d.Error()], l.all = true, append(l.all, d)
		if d.Severity == Deprecation {
			l.held = append(l.held, d)
		} else {
			l.Print(d)
		}
	}
}

// Flush prints one line for each deprecated field, however many files use it. It returns all the warnings so far.
func (l *Log) Flush() []Diagnostic {
	if l == nil {
		return nil
	}
	for len(l.held) > 0 {
		first, count := l.held[0], len(l.held)
		l.held = slices.DeleteFunc(l.held, func(d Diagnostic) bool { return d.Message == first.Message })
		if others := count - len(l.held) - 1; others > 0 {
			first.Message += fmt.Sprintf(" (and in %d more of the kustomizations)", others)
		}
		l.Print(first)
	}
	return l.all
}

// FailsStrict reports whether a diagnostic counts under --strict.
func FailsStrict(d Diagnostic) bool { return d.Severity == Warning }
