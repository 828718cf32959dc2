package flux

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
	"kmt/internal/repo"
	remote "kmt/internal/source"
)

// A node is an app while it is being rendered.
type node struct {
	*app.App
	def      *object // nil for an entry point that holds apps
	parent   *node
	children []*node
	depth    int

	spec   spec
	source source
	dir    string // in the source's artifact
	job    *job

	build   *build
	vars    *variables
	output  *output
	release *release
	objects []*object

	// fault is why Flux would fail. faults are the others.
	fault  *fault
	faults []*fault
}

func kindOfApp(o *object) app.Kind {
	switch o.GroupVersionKind().GroupKind() {
	case KustomizationKind:
		return app.Kustomization
	case HelmReleaseKind:
		return app.HelmRelease
	case resourceSetKind:
		return app.ResourceSet
	}
	return ""
}

func (p *pass) newNode(def *object, parent *node) *node {
	id, _ := mask.Identity(def.Object)
	n := &node{def: def, parent: parent, App: &app.App{
		Kind: kindOfApp(def), Namespace: id.Namespace, Name: id.Name, ID: def.ID(), Definition: def.Object,
		Pos: func() diag.Position { return def.field(nil).Written() }, Suspended: def.spec("suspend") == true,
		Unseen: map[string]string{},
	}}
	if parent != nil {
		n.Parent, n.depth = parent.App, parent.depth+1
	}
	p.nodes[n.ID] = n
	return n
}

func (p *pass) topNode() *node {
	e := p.entry
	if e.kind != app.Unrendered {
		return p.newNode(e.given[e.root], nil)
	}
	shown, whole := p.checkout.Show(e.dir), p.whole()
	n := &node{dir: repo.Relative(p.root, e.dir), source: source{artifact: whole}, App: &app.App{
		Kind: app.Overlay, Name: path.Base(shown), Path: shown, Dir: e.dir,
		Pos: func() diag.Position { return diag.Position{File: shown} },
	}}
	n.job = &job{artifact: whole, dir: n.dir}
	if whole.kustomizationIn(n.dir) == "" {
		n.Kind, n.job.listing = app.Directory, p.listManifests(n.dir)
	}
	return n
}

func (n *node) isRendered() bool {
	return n.IsRendered() && n.fault == nil && !n.source.isMissing
}

func (n *node) fail(f *fault) { n.fault, n.objects = f, nil }

// prepare finds the source and the directory of a Kustomization. It gives it a job, unless it cannot be built.
func (p *pass) prepare(n *node) {
	if n.def == nil {
		return
	}
	written, _ := json.Marshal(n.def.spec()) // it was decoded from JSON
	n.Spec, n.Unresolved, n.Path = string(written), inherited(n.def, string(written)), mask.Tokens(n.def.text("path"))
	n.Destination = destinationOf(n.def)
	if !n.decodeSpec(decodeInto(n.def, &n.spec)) {
		return
	}
	id := n.spec.SourceRef.in(n.def.GetNamespace())
	n.Source, n.Pruning, n.Freeze = mask.Tokens(id.String()), n.spec.pruning(), freeze
	n.Replaces = func(before, after *manifest.Object) string { return WhyForced(n.spec.Force, before, after) }
	if slices.ContainsFunc(append([]string{n.spec.Path, id.Qualified()}, n.spec.Components...), n.isUnknown) {
		n.NotRendered = "its source, path or components depend on a variable that is unresolved or secret"
		return
	}
	if !isFetched(id.Kind) && id.Kind != externalArtifact {
		n.fault = n.def.faultf(inSpec("sourceRef", "kind"), "must be GitRepository, OCIRepository, Bucket or "+
			"ExternalArtifact").as(app.MissingSource)
		return
	}
	n.source = p.source(id)
	n.Pin, n.NotRendered, n.fault, n.Err = n.source.pin, n.source.unavailable, n.source.fault, n.source.err
	n.Suspended, n.Deferred = n.Suspended || n.source.isSuspended, n.source.deferred
	a := n.source.artifact
	if a == nil {
		if n.Pin != "" {
			n.Dir = filepath.Join(p.root, inside(n.spec.Path))
			n.Path = p.checkout.Show(n.Dir)
		}
		return
	}
	if n.Pin == "" && n.source.revision == "" {
		n.Unseen["its source now follows another branch, and kmt reads only the work tree"] = n.source.branches()
	}
	if len(n.source.standIns) > 0 {
		n.Unseen[standInChanged] = fingerprint(anyOf(n.source.standIns)...)
	}
	n.dir = path.Clean(strings.TrimLeft(n.spec.Path, "/"))
	if !filepath.IsLocal(n.dir) {
		n.fault = n.def.faultf(inSpec("path"), "%s leaves the repository", n.spec.Path).as(app.MissingPath)
		return
	}
	if origin := a.homeOf(n.dir); origin != "" && !remote.IsInCheckout(origin) {
		n.Dir, n.Path = origin, p.checkout.Show(origin)
	}
	switch n.NotRendered = a.gapAt(n.dir); {
	case n.NotRendered != "":
	case a.isFile(n.dir):
		n.fault = n.def.faultf(inSpec("path"), "%s is a file, not a directory", n.spec.Path).as(app.MissingPath)
	case !a.isDir(n.dir) && n.source.branch != "":
		n.NotRendered = "its source follows the branch " + n.source.branch + ", and the work tree lacks its path"
	case !a.isDir(n.dir):
		n.Reads = []string{a.origin(n.dir)}
		n.fault = n.def.faultf(inSpec("path"), "%s %s%s", n.spec.Path, a.whyAbsent(n.dir), a.hint(n.dir)).as(app.MissingPath)
	default:
		n.job = &job{artifact: a, dir: n.dir, spec: &n.spec, pos: func(field manifest.Path) diag.Position {
			return n.def.field(field).Written()
		}}
	}
}

func destinationOf(def *object) string {
	if def.spec("kubeConfig") == nil {
		return ""
	}
	return fingerprint(def.GetNamespace(), def.spec("kubeConfig"))
}

func (n *node) isUnknown(text string) bool { return n.HoldsUnresolved(text) || mask.HasToken(text) }

// decodeSpec takes what came of that, and reports whether it has worked. A value that is not known cannot be judged.
func (n *node) decodeSpec(f *fault) bool {
	if f == nil {
		return true
	}
	if value, _ := f.path.Lookup(n.def.Object.Object); n.isUnknown(manifest.Get[string](value)) {
		n.NotRendered = f.path.String() + " depends on a variable that is unresolved or secret"
	} else {
		n.fault = f
	}
	return false
}

const standInChanged = "its source has changed, and the directory that .kmt.yaml gives for it does not follow"

func sealedChanged(variable string) string {
	return "it uses ${" + variable + "}, whose value kmt cannot read, and which may have changed"
}

func anyOf(objects []*object) (values []any) {
	for _, o := range objects {
		values = append(values, o)
	}
	return values
}

// render builds an app that has a job. Any number can run at once.
func (p *pass) render(n *node) {
	if n.job == nil {
		return
	}
	if n.def != nil {
		if n.job.artifact.kustomizationIn(n.dir) == "" {
			n.job.listing.scan(n.job.artifact, n.dir, n.dir)
		}
		n.job.components, n.fault = n.findComponents()
	}
	// A faulty app is built all the same, to learn which files are its own.
	n.build = p.build(*n.job)
	n.Reads, n.Warnings = append(n.Reads, n.build.reads...), n.build.warnings
	n.NotRendered = cmp.Or(n.job.listing.gap, n.build.gap)
	if n.fault == nil && n.NotRendered == "" {
		n.Err = n.build.err
	}
	if n.isRendered() {
		n.vars, n.fault = p.variablesOf(n)
	}
	if !n.isRendered() {
		return
	}
	n.output = p.finish(n)
	outline := sync.OnceValue(n.trace)
	for i, f := range n.output.objects {
		n.objects = append(n.objects, &object{
			Object: f.Object, owner: n, traced: func() *provenance.Object { return outline().Objects[i] },
		})
	}
	n.noteVariables()
	n.noteLosses()
}

// noteVariables records what came of the substitution.
func (n *node) noteVariables() {
	n.Unresolved = slices.AppendSeq(n.Unresolved, maps.Keys(n.output.unresolved))
	for name := range n.output.used {
		v := n.vars.ByName[name]
		n.Unresolved = append(n.Unresolved, inherited(v.from, v.Value)...)
		if sealed := cmp.Or(v.Sealed, v.standsFor); sealed != "" {
			n.Unseen[sealedChanged(name)] = sealed
		}
	}
	slices.Sort(n.Unresolved)
	n.Unresolved = slices.Compact(n.Unresolved)
	for _, r := range n.output.unset {
		f := n.objects[r.object].faultf(r.path, "%s", n.vars.unsetMessage(r.text))
		f.stopsApply, n.Unset = !n.vars.IsLenient, append(n.Unset, r.text)
		n.report(f, app.UnsetVariable)
	}
	if r := n.output.refusal; r != nil {
		n.fail(n.objects[r.object].faultf(r.path, "%s", r.text))
		n.Unseen["its variables have changed"] = fingerprint(n.vars)
	}
}
