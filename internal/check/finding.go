// Package check finds what the API server would refuse, and what a build did that its author
// cannot have meant. It needs no cluster, and points to the line that is the cause.
package check

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// A Rule is the name by which a class of findings is shown and silenced.
type Rule string

// The rules, apart from those that validate names.
const (
	DuplicateField  Rule = "duplicate-field"
	DuplicateObject Rule = "duplicate-object"
	UnknownKind     Rule = "unknown-kind"
	RemovedAPI      Rule = "removed-api"
	DeprecatedAPI   Rule = "deprecated-api"
	PatchNoMatch    Rule = "patch-no-match"
	ImageNoMatch    Rule = "image-no-match"
	MissedHash      Rule = "missed-hash"
	ListReplaced    Rule = "list-replaced"
	MergeLost       Rule = "merge-lost"
	LeftoverPatch   Rule = "leftover-directive"
	ClusterScoped   Rule = "cluster-scoped"
	PortLost        Rule = "port-lost"
	Reordered       Rule = "reordered"
	UnlistedFile    Rule = "unlisted-file"
	EscapedString   Rule = "escaped-string"
)

// Rules returns every rule, in the order of the manual.
func Rules() []Rule {
	return []Rule{
		Rule(validate.UnknownField), DuplicateField, Rule(validate.WrongType), Rule(validate.MissingField), Rule(validate.InvalidValue),
		Rule(validate.SelectorMismatch), Rule(validate.MissingVolume), Rule(validate.FailedRule),
		DuplicateObject, UnknownKind, RemovedAPI, DeprecatedAPI,
		PatchNoMatch, ImageNoMatch, MissedHash, ListReplaced, MergeLost, LeftoverPatch, ClusterScoped, PortLost,
		Reordered, UnlistedFile, EscapedString,
	}
}

// Severity returns "error" or "warning".
func (r Rule) Severity() string {
	if r.isWarning() {
		return "warning"
	}
	return "error"
}

func (r Rule) isWarning() bool {
	return slices.Contains([]Rule{DeprecatedAPI, Reordered, UnlistedFile, EscapedString}, r)
}

// A Finding is one fault at one line.
type Finding struct {
	Rule Rule
	Pos  manifest.Position
	// Approximate says that the line that set the field is not known, and that Pos is the object's.
	Approximate bool
	Object      manifest.ID // zero in a finding on a kustomization
	Path        manifest.Path
	Message     string
	// Overlays are the builds in which it was found.
	Overlays []string

	silenced bool
	// shared says that the line sets this field in many objects, as a kustomization's labels do.
	shared bool
}

// A cause is what two findings have in common if they are one fault seen twice.
type cause struct {
	rule          Rule
	pos           manifest.Position
	object        manifest.ID
	path, message string
}

func (f Finding) cause() cause {
	c := cause{rule: f.Rule, pos: f.Pos}
	// The messages of other rules tell of the overlay, and those rules find one fault at a field.
	if f.Rule == Rule(validate.FailedRule) || f.Rule == Rule(validate.MissingField) || f.Rule == PortLost || f.Rule == ClusterScoped {
		c.message = f.Message
	}
	if !f.shared {
		c.path = f.Path.String()
	}
	if f.Approximate && f.Pos.Line == 0 {
		c.object = f.Object
	}
	return c
}

func compare(a, b Finding) int {
	if order := cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Rule, b.Rule)); order != 0 {
		return order // as it nearly always is, which saves writing the paths out
	}
	return cmp.Or(a.Object.Compare(b.Object), cmp.Compare(a.Path.String(), b.Path.String()), cmp.Compare(a.Message, b.Message))
}

// A Report is the outcome of a whole run.
type Report struct {
	Findings []Finding
	// Failures are the inputs that could not be read or built.
	Failures []Failure
	// Skipped are the changed files, or the parts of a folder, that were not read.
	Skipped []manifest.Skipped
	// Checked counts the objects that had a schema, and Unchecked those that had none, by kind.
	Checked   int
	Unchecked map[schema.GroupKind]int
	Overlays  int
	Silenced  int
}

// A Failure is an input that could not be checked.
type Failure struct {
	Input string
	Err   error
}

// Counts returns the numbers of errors and of warnings.
func (r *Report) Counts() (errors, warnings int) {
	for _, f := range r.Findings {
		if f.Rule.isWarning() {
			warnings++
		}
	}
	return len(r.Findings) - warnings, warnings
}
