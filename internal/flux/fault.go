package flux

import (
	"fmt"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A fault is something wrong with one field of one object. Its line is looked for only if it is reported.
type fault struct {
	object   *object
	path     manifest.Path
	code     diag.Code
	severity diag.Severity
	message  string
	// stopsApply says that Flux applies nothing of the app, although kmt can show its objects.
	stopsApply bool
}

func (o *object) faultf(path manifest.Path, format string, args ...any) *fault {
	return &fault{object: o, path: path, severity: diag.Error, message: fmt.Sprintf(format, args...)}
}

// as makes the fault a finding of a rule.
func (f *fault) as(code diag.Code) *fault {
	f.code = code
	return f
}

func (f *fault) problem() app.Problem {
	p := app.NewProblem(f.object.Object, f.path, diag.Diagnostic{
		Pos: f.object.field(f.path).Written(), Severity: f.severity, Code: f.code, Message: f.message,
	})
	p.StopsApply = f.stopsApply
	return p
}
