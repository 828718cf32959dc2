package check

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Finding is one problem at one line. Its Code is the name of its rule.
type Finding struct {
	diag.Diagnostic
	// Approximate says that the line that set the field is not known, and that Pos is the object's.
	Approximate bool
	Object      manifest.ID // zero in a finding on a kustomization
	Path        manifest.Path
	// Overlays are the paths of the builds in which it was found, and Apps the full names of those that are apps.
	Overlays, Apps []string

	rule     *rule
	silenced bool
	// shared says that the line sets this field in many objects, as a kustomization's labels do.
	shared bool
	// variant tells apart the problems that one line makes in one field of several objects.
	variant string
	// unlessRead drops the finding if any input reads its file.
	unlessRead bool
	// entry, if set, drops the finding if that entry does its work in any input.
	entry cause
	// isLoose says that it is in a manifest that no target reads. It is then a warning, and fails no run.
	isLoose bool
	// isOld says that the base revision has it too.
	isOld bool
}

// A cause is what two findings have in common if they are one problem seen twice.
type cause struct {
	code          diag.Code
	pos           diag.Position
	object        manifest.ID
	path, message string
	entry         string
}

func (f Finding) cause() cause {
	if f.entry != (cause{}) {
		return f.entry
	}
	c := cause{code: f.Code, pos: f.Pos, message: f.variant}
	if f.rule.severalPerField {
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

func (f Finding) gravity() int {
	return slices.Index([]bool{f.silenced, f.isLoose, f.Severity == diag.Warning, true}, true)
}

func compare(a, b Finding) int {
	order := cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, cmp.Compare(a.Code, b.Code))
	if order != 0 {
		return order // as it nearly always is, which saves writing the paths out
	}
	return cmp.Or(a.Object.Compare(b.Object), cmp.Compare(a.Path.String(), b.Path.String()),
		cmp.Compare(a.Message, b.Message))
}

// A Report is the outcome of a whole run.
type Report struct {
	Findings []Finding
	// Failures are the inputs that could not be read or built. Warnings are those of reading and building.
	Failures []Failure
	Warnings []diag.Diagnostic
	// Skipped are the changed files, or the parts of a directory, that were not read.
	Skipped []diag.Skipped
	// Untraced are the builds that have no history.
	Untraced []Untraced
	// Checked counts the objects that had a schema, and Unchecked those that had none, by kind.
	Checked   int
	Unchecked map[schema.GroupKind]int
	// Apps and Overlays count the builds.
	Apps, Overlays int
	Silenced       int
	// OnlyNew says that Findings are those that a change brings. Old then has the others.
	OnlyNew bool
	Old     []Finding
	// NotRendered are the apps whose objects are unknown. Notes say what was assumed.
	NotRendered []*app.App
	Notes       []diag.Diagnostic
}

// Builds counts the apps and the overlays.
func (r *Report) Builds() int { return r.Apps + r.Overlays }

// UncheckedObjects counts those that had no schema.
func (r *Report) UncheckedObjects() (total int) {
	for _, n := range r.Unchecked {
		total += n
	}
	return total
}

// An Untraced is a build that krusty did, and the rules that were skipped for that.
type Untraced struct {
	Overlay string `json:"overlay"`
	// Reason can follow "because of".
	Reason string   `json:"reason"`
	Rules  []string `json:"skippedRules"`
}

// A Failure is an input that could not be checked.
type Failure struct {
	Input string
	// Target is its name, if it is one that could not be rendered.
	Target string
	Err    error
}

// report draws the inputs together. A problem that several overlays share is given once.
func (c *checker) report() *Report {
	report := &Report{Failures: c.failures, Unchecked: map[schema.GroupKind]int{}}
	for _, in := range c.inputs {
		report.Checked += in.checked
		switch {
		case in.app != nil && in.app.NotRendered != "":
			report.NotRendered = append(report.NotRendered, in.app)
		case in.app != nil && in.app.Kind != app.Overlay:
			report.Apps++
		case in.overlay != "":
			report.Overlays++
		}
		if in.Fallback != "" {
			report.Untraced = append(report.Untraced, Untraced{in.overlay, in.Fallback, historyRules()})
		}
		for _, kind := range in.unchecked {
			report.Unchecked[kind]++
		}
	}
	merged, old := map[cause]*Finding{}, map[cause]Finding{}
	for _, in := range c.inputs {
		for _, f := range in.findings {
			cause := f.cause()
			if c.isCleared(f) {
				continue
			} else if f.isOld && !slices.Contains(c.Skip, string(f.Code)) {
				old[cause] = f
				continue
			}
			first := cmp.Or(merged[cause], &f)
			// The gravest counts, so that more inputs never give a milder verdict than one of them.
			if f.gravity() > first.gravity() {
				f.Overlays, f.Apps, first = first.Overlays, first.Apps, &f
			}
			merged[cause] = first
			if in.overlay != "" && !slices.Contains(first.Overlays, in.overlay) {
				first.Overlays = append(first.Overlays, in.overlay)
			}
			if in.app != nil && in.app.IsDefined() && !slices.Contains(first.Apps, in.app.FullName()) {
				first.Apps = append(first.Apps, in.app.FullName())
			}
		}
	}
	for _, f := range merged {
		if f.silenced || slices.Contains(c.Skip, string(f.Code)) {
			report.Silenced++
		} else {
			report.Findings = append(report.Findings, *f)
		}
	}
	for cause, f := range old {
		if merged[cause] == nil {
			report.Old = append(report.Old, f)
		}
	}
	slices.SortFunc(report.Findings, compare)
	slices.SortFunc(report.Old, compare)
	return report
}

// isCleared reports whether another input shows that a finding is no fault.
func (c *checker) isCleared(f Finding) bool {
	return f.unlessRead && c.read[f.Pos.File] || c.matched[f.cause()]
}

// Counts returns how many findings are errors, and how many are warnings.
func (r *Report) Counts() (errors, warnings int) {
	for _, f := range r.Findings {
		if f.Severity == diag.Warning {
			warnings++
		}
	}
	return len(r.Findings) - warnings, warnings
}

// Fails reports whether there is an error or, if strict is set, any warning but a deprecation and those in
// manifests that no target reads.
func (r *Report) Fails(strict bool) bool {
	fails := func(f Finding) bool { return f.Severity != diag.Warning || strict && !f.isLoose }
	return slices.ContainsFunc(r.Findings, fails) || strict && slices.ContainsFunc(r.Warnings, diag.FailsStrict)
}
