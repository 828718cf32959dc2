package check

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/app"
	"kmt/internal/crd"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/provenance"
	"kmt/internal/repo"
	"kmt/internal/validate"
)

// A checkedInput is one build, or one set of plain files, and what the rules have found in it.
type checkedInput struct {
	*provenance.Trace
	name      string               // of its target
	ids       map[manifest.ID]bool // see noteIDs
	overlay   string               // the path of what was built; "" for plain files
	app       *app.App             // nil unless a controller builds it, or it is an entry point
	file      func(name string) []byte
	tree      *repo.Tree
	kubeMinor int
	known     kinds.Table // with what --schema adds
	objects   []*checkedObject
	renames   func() *renames
	// withSchema is the first kustomization to name a schema, or nil.
	withSchema *kustfile.File
	// waiting are the custom resources whose CRD may be in another input.
	waiting     []*checkedObject
	definitions definitions
	// isLoose marks a changed file that nothing deploys.
	isLoose bool

	rule     *rule // the one that is running
	findings []Finding
	// matched are the entries that matched here. A Component's entry need do so in only one overlay.
	matched []cause
	// idle are those that matched to no effect.
	idle      []idleEntry
	checked   int
	unchecked []schema.GroupKind
	// silencers keeps a file with many findings from being searched for each.
	silencers memo.Map[string, diag.Silencer]
}

// A checkedObject is an object, and the verdict of its schema.
type checkedObject struct {
	*provenance.Object
	in *checkedInput
	// builtin is set for a kind of Kubernetes itself, even in a version that is gone. Any other may have a definition.
	builtin    bool
	definition *definition
	lifecycle  validate.Lifecycle
	misnamed   []validate.Fault
	faults     []validate.Fault
	maskPath   func(manifest.Path) manifest.Path
}

// check runs the rules on an input, but for the objects that have to wait.
func (c *checker) check(overlay string, a *app.App, trace *provenance.Trace) *checkedInput {
	in := &checkedInput{
		Trace: trace, overlay: overlay, app: a, file: c.file, tree: c.tree, kubeMinor: c.KubeMinor, known: c.known,
	}
	var ofCluster definitions
	if a != nil {
		ofCluster = c.definitionsOf(a)
	}
	for _, k := range slices.Backward(trace.Kustomizations) {
		// Under Flux it adds to the built-in schema.
		if k.OpenAPI["path"] != "" && (a == nil || a.Cluster.Entry == app.ArgoCD) {
			in.withSchema = k
		}
	}
	in.noteMatches()
	var plain []*manifest.Object
	for _, o := range trace.Objects {
		in.objects, plain = append(in.objects, &checkedObject{Object: o, in: in}), append(plain, o.Object)
	}
	in.definitions, in.renames = definitionsIn(plain), sync.OnceValue(func() *renames { return renamesIn(in) })
	for _, o := range in.objects {
		kind := o.GroupVersionKind().GroupKind()
		if o.validate(cmp.Or(in.definitions[kind], c.given[kind], ofCluster[kind])) {
			o.runRules()
		} else {
			in.waiting = append(in.waiting, o)
		}
	}
	for i := range rules {
		in.rule = &rules[i]
		if in.rule.input != nil && in.allows(in.rule) {
			in.rule.input(in)
		}
	}
	in.objects, in.renames, in.idle = nil, nil, nil
	return in
}

func (in *checkedInput) allows(r *rule) bool { return !r.needsHistory || in.Fallback == "" }

// validate checks the object against its schema, and reports whether there is one. d may be nil.
func (o *checkedObject) validate(d *definition) bool {
	gvk := o.GroupVersionKind()
	o.lifecycle = validate.LifecycleOf(gvk)
	o.faults, o.builtin = validate.Builtin(o.Object.Object, o.in.kubeMinor)
	o.builtin = o.builtin || o.isRemoved()
	if !o.builtin && d == nil && o.lifecycle.Removed == 0 { // an older release has versions whose types are gone
		o.misnamed = validate.Misnamed(gvk)
	}
	switch {
	case o.builtin || o.misnamed != nil:
		o.in.checked++
	case d == nil:
		return false
	default:
		o.useDefinition(d)
	}
	return true
}

// useDefinition validates a custom resource against its CRD.
// With none, or one that has no usable schema, it is not checked unless it is one of Flux's or Argo CD's.
func (o *checkedObject) useDefinition(d *definition) {
	gvk := o.GroupVersionKind()
	o.definition = d
	switch {
	case d != nil && d.Served(gvk.Version) == nil: // unknown-kind reports it
	case d != nil && d.schema(gvk.Version) != nil:
		o.faults = d.schema(gvk.Version).Validate(o.Object.Object, nil)
	default:
		var isKnown bool
		o.faults, isKnown = validate.GitOps(o.Object.Object)
		if !isKnown {
			o.in.unchecked = append(o.in.unchecked, gvk.GroupKind())
			return
		}
	}
	o.in.checked++
}

// servedVersion returns the object's version in its CRD, or nil.
func (o *checkedObject) servedVersion() *crd.Version {
	if o.definition == nil {
		return nil
	}
	return o.definition.Served(o.GroupVersionKind().Version)
}

// dataOf returns a file that the input has read or, for an app, that any app has.
func (in *checkedInput) dataOf(name string) []byte {
	data, isOwn := in.Files[name]
	if !isOwn && in.app != nil && in.file != nil {
		return in.file(name)
	}
	return data
}

func (o *checkedObject) runRules() {
	for i := range rules {
		o.in.rule = &rules[i]
		if o.in.rule.object != nil && o.in.allows(o.in.rule) {
			o.in.rule.object(o)
		}
	}
}

// add records a finding of the running rule.
func (in *checkedInput) add(f Finding) {
	f.Code, f.Severity, f.rule = in.rule.code, cmp.Or(f.Severity, in.rule.severity), in.rule
	f.Message = mask.Tokens(f.Message)
	f.silenced = f.silenced || in.isSilenced(f.Pos)
	in.findings = append(in.findings, f)
}

func finding(pos diag.Position, path manifest.Path, format string, args ...any) Finding {
	return Finding{Diagnostic: diag.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)}, Path: path}
}

// add records a finding about the object, with only as much of a Secret's name and keys as a diff would show.
func (o *checkedObject) add(f Finding) {
	if o.maskPath == nil {
		o.maskPath = mask.Paths(o.Object.Object)
	}
	shown := o.maskPath(f.Path)
	if len(shown) < len(f.Path) {
		f.Message += " (the key is hidden, as it may be a line of a value or a part of one; " +
			"put the value in quotes or, if it has several lines, in a file under files)"
	}
	f.Path = shown
	f.Object, _ = mask.Identity(o.Object.Object)
	o.in.add(f)
}

// report records a finding at the line that set the field at path.
func (o *checkedObject) report(path manifest.Path, format string, args ...any) {
	o.reportFrom(o.Locate(path), path, fmt.Sprintf(format, args...))
}

func (o *checkedObject) reportFrom(from provenance.Blame, path manifest.Path, message string) {
	f := finding(from.Pos, path, "%s", message)
	f.Approximate, f.shared = from.Approximate, from.Shared
	o.add(f)
}
