package argocd

import (
	"fmt"
	"reflect"
	"slices"

	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/argocd/appset"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
	"kmt/internal/validate"
)

// An object is one that an app renders, and the way to the lines that made it.
type object struct {
	*manifest.Object
	traced func() *provenance.Object
	// spec and standIn are those of a generated Application.
	spec    *api.Spec
	standIn string
}

func (o *object) field(path manifest.Path) provenance.Source {
	return provenance.Source{Object: o.traced(), Path: path}
}

func (o *object) hasSpecOf(other *object) bool {
	return reflect.DeepEqual(o.Object.Object["spec"], other.Object.Object["spec"])
}

func inSpec(keys ...string) manifest.Path { return manifest.Keys("spec").Key(keys...) }

// kindOf returns "" for an object that defines no app.
func kindOf(o *manifest.Object) app.Kind {
	if kind := app.Kind(o.GetKind()); (kind == app.Application || kind == app.ApplicationSet) &&
		o.GetAPIVersion() == api.APIVersion {
		return kind
	}
	return ""
}

// A node is an app while it is being rendered.
type node struct {
	*app.App
	*pass
	def      *object // nil for the holder
	parent   *node
	children []*node
	depth    int

	spec  *api.Spec // of an Application
	parts []*part
	// mayLead says that its files may define an app or a cluster.
	mayLead, isBuilt bool
	// preserves is set for an ApplicationSet that gives its Applications no finalizer.
	preserves bool
	objects   []*object
	// held are those that lead on down. See hold.
	held  []*object
	notes []diag.Diagnostic
	// onClusters says what a clusters generator has assumed. That decides what a change affects, so it is always said.
	onClusters string
}

func (p *pass) newNode(def *object, parent *node) *node {
	id, _ := mask.Identity(def.Object)
	n := &node{pass: p, def: def, parent: parent, depth: parent.depth + 1, App: &app.App{
		Parent: parent.App, Kind: kindOf(def.Object), Namespace: id.Namespace, Name: id.Name, ID: def.ID(),
		Definition: def.Object, Pos: func() diag.Position { return def.field(nil).Written() },
		Destination: parent.Destination, Target: parent.Target, Placeholder: parent.Placeholder, Unseen: map[string]string{},
	}}
	if def.standIn != "" {
		n.Placeholder = appset.StandIn
	}
	return n
}

// root returns the app of the holder that leads to this one.
func (n *node) root() *node {
	for n.parent != n.top {
		n = n.parent
	}
	return n
}

// definitions returns those of its objects that define apps.
func (n *node) definitions() []*object {
	return slices.DeleteFunc(slices.Clone(n.held), func(o *object) bool { return kindOf(o.Object) == "" })
}

// prepare does all that is needed to go on down. Any number can run at once.
func (n *node) prepare() {
	if n.Kind == app.ApplicationSet {
		n.generate()
		return
	}
	n.spec = n.def.spec
	if n.spec == nil {
		n.spec = &api.Spec{}
		if !decodeSpec(n, n.spec) {
			return
		}
		n.spec.Normalise()
	}
	n.Pruning, n.Hook, n.Replaces = n.pruning(), HookOf, n.replaces
	n.findDestination()
	n.findParts()
	if n.mayLead {
		n.render()
	}
}

// decodeSpec passes over unknown fields, which kmt check reports.
func decodeSpec[T any](n *node, spec *T) bool {
	wrong := validate.Decode(n.def.Object.Object["spec"], spec)
	if wrong != nil {
		n.Spec, n.isBuilt = app.Fingerprint(n.def.Object.Object["spec"]), true
		n.fail(n.def, slices.Concat(inSpec(), wrong.Path), validate.WrongType, "%s", wrong.Message)
	}
	return wrong == nil
}

// invalid is the rule for what Argo CD refuses, if no other is.
const invalid = validate.InvalidValue

// report adds a problem with a field of any object.
func (n *node) report(o *object, field manifest.Path, code diag.Code, format string, args ...any) {
	n.Problems = append(n.Problems, app.NewProblem(o.Object, field, diag.Diagnostic{
		Pos: o.field(field).Written(), Severity: diag.Error, Code: code, Message: fmt.Sprintf(format, args...),
	}))
}

// reported returns the last problem.
func (n *node) reported() *app.Problem { return &n.Problems[len(n.Problems)-1] }

// fail is report for what keeps Argo CD from rendering the app.
func (n *node) fail(o *object, field manifest.Path, code diag.Code, format string, args ...any) {
	n.report(o, field, code, format, args...)
	n.failWith(n.reported().Sentence())
}

// failWith keeps the first error.
func (n *node) failWith(err error) {
	if n.Err == nil {
		n.Err = err
	}
}

// isUnknown reports whether a text stands for a value that kmt does not have, or may not show.
func (n *node) isUnknown(text string) bool { return n.HoldsUnresolved(text) || mask.HasToken(text) }
