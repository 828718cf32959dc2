package app

import (
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// A Problem is a fault in how apps are defined, or in how they fit together. Its code is a rule of kmt check.
type Problem struct {
	diag.Diagnostic
	Object manifest.ID
	Path   manifest.Path
	// StopsApply says that the controller applies nothing of the app, although kmt can show its objects.
	StopsApply bool
}

// The codes of problems.
const (
	MissingPath       diag.Code = "missing-path"
	MissingSource     diag.Code = "missing-source"
	MissingDependency diag.Code = "missing-dependency"
	DependencyCycle   diag.Code = "dependency-cycle"
	SharedObject      diag.Code = "shared-object"
	UnsetVariable     diag.Code = "unset-variable"
	NotDecrypted      diag.Code = "not-decrypted"
	MetadataDropped   diag.Code = "metadata-dropped"
	MissingKey        diag.Code = "missing-key"
	DuplicateApp      diag.Code = "duplicate-app"
)

// NewProblem returns one about a field of an object, fit to show.
func NewProblem(o *manifest.Object, field manifest.Path, d diag.Diagnostic) Problem {
	id, _ := mask.Identity(o)
	d.Message = mask.Message(d.Message)
	return Problem{Diagnostic: d, Object: id, Path: mask.Paths(o)(field)}
}

// Sentence returns the problem with its object and field in the message, for a place that is not a report of findings.
func (p Problem) Sentence() diag.Diagnostic {
	d := p.Diagnostic
	if p.Path != nil {
		d.Message = p.Path.String() + ": " + d.Message
	}
	d.Message = p.Object.String() + ": " + d.Message
	return d
}

// Key is the same for two problems that differ only in their lines.
func (p Problem) Key() string { return p.Sentence().Message }
