// Package diag has the one type for all that kmt reports about a user's input: errors, warnings and findings.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"os"
)

// A Severity says how much a Diagnostic matters.
type Severity string

// The severities. A deprecation is printed as a warning, but --strict lets it pass.
const (
	Error       Severity = "error"
	Warning     Severity = "warning"
	Deprecation Severity = "deprecation"
	Note        Severity = "note"
)

// A Code names a class of diagnostics, for programs. The rules of kmt check are codes too.
type Code string

// The codes that more than one package knows.
const (
	HostRefused     Code = "host-refused"
	NeedsFlag       Code = "needs-flag"
	DroppedDocument Code = "dropped-document"
	ListReplaced    Code = "list-replaced"
	Schema          Code = "schema"
)

// A Diagnostic is one message about one place. It is also kmt's type of error.
type Diagnostic struct {
	Pos      Position // zero if it is about no file
	Severity Severity
	Code     Code
	Message  string
	Cause    error
}

func (d Diagnostic) Error() string {
	if d.Pos.File == "" {
		return d.Message
	}
	return d.Pos.String() + ": " + d.Message
}

func (d Diagnostic) Unwrap() error { return d.Cause }

// Line returns the diagnostic as it is printed.
func (d Diagnostic) Line() string {
	switch d.Severity {
	case Note:
		return d.Error()
	case Deprecation:
		return "warning: " + d.Error()
	}
	return string(d.Severity) + ": " + d.Error()
}

// Errorf returns an error at p.
func (p Position) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return Diagnostic{Pos: p, Severity: Error, Message: err.Error(), Cause: errors.Unwrap(err)}
}

// Warningf returns a warning at p.
func (p Position) Warningf(code Code, format string, args ...any) Diagnostic {
	return Diagnostic{Pos: p, Severity: Warning, Code: code, Message: fmt.Sprintf(format, args...)}
}

// FileError words a failed file operation as "path: cause".
func FileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return Position{File: path}.Errorf("%w", err)
}

// Of returns the Diagnostic that err is or wraps, or else a new one with no place.
func Of(err error) Diagnostic {
	if d, ok := errors.AsType[Diagnostic](err); ok || err == nil {
		return d
	}
	return Diagnostic{Severity: Error, Message: err.Error(), Cause: err}
}

// At returns the diagnostic at another place.
func (d Diagnostic) At(pos Position) Diagnostic {
	d.Pos = pos
	return d
}

// Compare orders diagnostics by place, code and message.
func Compare(a, b Diagnostic) int {
	return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line,
		cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
}

// A Skipped is a path that may hold deployment configuration, and that a command did not read.
type Skipped struct {
	Path   string `json:"path"` // with forward slashes
	Reason string `json:"reason"`
}

// Line returns the path and the reason, after a label such as "not compared".
func (s Skipped) Line(label string) string { return label + ": " + s.Path + " (" + s.Reason + ")" }

// BrokenBefore is for a target that fails with or without a change.
func BrokenBefore(target, then, now string) Skipped {
	if now != then {
		then += "\nand now: " + now
	}
	return Skipped{Path: target, Reason: "it was broken before this change: " + then}
}

// Notef returns a note that is about no file.
func Notef(format string, args ...any) Diagnostic {
	return Diagnostic{Severity: Note, Message: fmt.Sprintf(format, args...)}
}
