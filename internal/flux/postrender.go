package flux

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/crd"
	"kmt/internal/diag"
	"kmt/internal/helm"
	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/kustomize/diagnose"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
	"kmt/internal/schema"
)

// A charted is an object of a chart, as it would be applied.
type charted struct {
	finished
	// from is the object as helm has made it.
	from helm.Object
	// runs has its place in the output of each post-renderer's build.
	runs []int
}

// A postRendered is the build that one post-renderer did.
type postRendered struct {
	result  *kustomize.Result
	objects []*manifest.Object
}

var releaseOwners = []string{ReleaseOwnerName, ReleaseOwnerNamespace}

// finishRelease does what helm-controller does with the objects of a chart.
func (p *pass) finishRelease(n *node, out *helm.Output, namespace string) {
	r := n.release
	var crds, templates, hooks []charted
	for _, o := range out.Objects {
		c := charted{finished: finished{Object: o.Object}, from: o}
		switch isHook := helm.HookOf(o.Object) != ""; {
		case o.IsInCRDs():
			if o.Is(kinds.CRD) && r.installsCRDs() {
				crds = append(crds, c)
			}
		case helm.IsTest(o.Object) && !r.Test.Enable:
		case isHook && !helm.IsTest(o.Object) && r.Install.DisableHooks && r.Upgrade.DisableHooks:
		case isHook && r.PostRenderStrategy != "" && r.PostRenderStrategy != "combined":
			hooks = append(hooks, c)
		default:
			templates = append(templates, c)
		}
	}
	templates = p.postRender(n, templates)
	if r.PostRenderStrategy == "separate" {
		hooks = p.postRender(n, hooks)
	}
	for i := range crds {
		n.label(&crds[i].finished, commonMetadata{})
	}
	if !n.isRendered() {
		return
	}
	r.objects, r.crds = slices.Concat(crds, templates, hooks), map[string]bool{}
	for _, c := range crds {
		r.crds[c.GetName()] = true
	}
	isGlobal := p.scopes(out.Objects)
	for i := range r.objects {
		if f := &r.objects[i].finished; f.GetNamespace() == "" && !isGlobal(f.Object) {
			f.Object = f.InNamespace(namespace)
			f.steps = append(f.steps, provenance.LaterStep{
				Kind: history.Namespace, Field: r.namespaceField(),
				Result: manifest.Fields{"metadata": f.Object.Object["metadata"]},
			})
		}
	}
	outline := sync.OnceValue(n.trace)
	for i, c := range r.objects {
		n.objects = append(n.objects, &object{
			Object: c.Object, owner: n, isUnowned: c.from.IsInCRDs() || helm.HookOf(c.Object) != "",
			traced: func() *provenance.Object { return outline().Objects[i] },
		})
	}
	n.Pruning, n.Freeze, n.Hook = r.pruning(), r.freeze, helm.HookOf
	n.Affixes.Add(namespace, "", "")
}

func (r *release) namespaceField() manifest.Path {
	if r.TargetNamespace != "" {
		return inSpec("targetNamespace")
	}
	return manifest.Keys("metadata", "namespace")
}

// scopes returns a test of whether a kind is cluster-scoped. It takes one that is not known for a namespaced one.
func (p *pass) scopes(own []helm.Object) func(*manifest.Object) bool {
	definitions := sync.OnceValue(func() (all []*crd.Definition) {
		for _, o := range p.objects {
			if o.Is(kinds.CRD) {
				all = append(all, crd.Read(o.Object))
			}
		}
		for _, o := range own {
			if o.Is(kinds.CRD) {
				all = append(all, crd.Read(o.Object))
			}
		}
		return all
	})
	return func(o *manifest.Object) bool {
		kind := o.ID().GroupKind()
		known, _ := kinds.Lookup(kind)
		return known.ClusterScoped || !kinds.IsBuiltin(kind.Group) &&
			slices.ContainsFunc(definitions(), func(d *crd.Definition) bool { return d.Kind == kind && d.ClusterScoped })
	}
}

// postRender runs each post-renderer, and then adds commonMetadata and the labels that name the release.
func (p *pass) postRender(n *node, objects []charted) []charted {
	for i, renderer := range n.release.PostRenderers {
		if renderer.Kustomize != nil && len(objects) > 0 && n.Err == nil {
			objects, n.Err = p.kustomize(n, objects, renderer.Kustomize, inSpec("postRenderers").Item(i, nil).Key("kustomize"))
		}
	}
	for i := range objects {
		n.label(&objects[i].finished, n.release.CommonMetadata)
	}
	return objects
}

func (n *node) label(f *finished, common commonMetadata) {
	var out output // unlike a Kustomization's, a label that is no string is left for the server to refuse
	set := func(kind history.Kind, pairs map[string]string, field manifest.Path) {
		before := *f
		out.set(f, kind, pairs, field)
		if out.losses != nil {
			*f, out.losses = before, nil
		}
	}
	set(history.Labels, common.Labels, inSpec("commonMetadata", "labels"))
	set(history.Annotations, common.Annotations, inSpec("commonMetadata", "annotations"))
	set(history.Labels, map[string]string{releaseOwners[0]: n.def.GetName(), releaseOwners[1]: n.def.GetNamespace()},
		manifest.Keys("metadata", "name"))
}

// kustomize runs the post-renderer at a field.
func (p *pass) kustomize(n *node, objects []charted, edits *spec, at manifest.Path) (result []charted, _ error) {
	const input = "helm-output.yaml"
	var text bytes.Buffer
	for _, c := range objects {
		data, _ := json.Marshal(c.Object.Object) // it was decoded from JSON
		text.WriteString("---\n" + string(data) + "\n")
	}
	files, dir := filesys.MakeFsInMemory(), filepath.FromSlash("/release")
	if err := files.WriteFile(filepath.Join(dir, input), text.Bytes()); err != nil {
		return nil, err
	}
	pos := n.def.field(at).Written
	root := kustfile.Generated(filepath.Join(dir, konfig.DefaultKustomizationFileName()), input, []string{input})
	(&spec{
		Patches: edits.Patches, PatchesStrategicMerge: edits.PatchesStrategicMerge, PatchesJSON6902: edits.PatchesJSON6902,
		Images: edits.Images,
	}).edit(root, at, nil)
	isPlaced := false
	root.Edits.Pos = func(field manifest.Path) diag.Position {
		isPlaced = true
		return n.def.field(field).Written()
	}
	if err := files.WriteFile(root.Path, nil); err != nil {
		return nil, err
	}
	built, err := p.Builder.Build(p.ctx, dir, kustomize.Options{
		KeepSchema: true, History: true, Engine: p.Engine, FS: files, Root: root, Reorder: krusty.ReorderOptionNone,
		Fetcher: p.fetcher(),
	})
	var rendered []*manifest.Object
	if err == nil {
		rendered, err = built.Objects()
	}
	if err != nil {
		d := diag.Of(diagnose.Explain(err))
		if !isPlaced {
			d.Pos = pos()
		}
		d.Message = mask.Tokens(d.Message)
		return nil, d
	}
	n.release.postRendered = append(n.release.postRendered, postRendered{built, rendered})
	for i := range built.Losses {
		built.Losses[i].Cure = "a post-renderer takes no schema, so " + schema.NoKeyAdvice
	}
	for i, o := range rendered {
		// The order stays, though a patch may remove an object or rename it.
		objects = objects[max(slices.IndexFunc(objects, func(c charted) bool { return c.ID() == o.ID() }), 0):]
		c := objects[0]
		o.Pos, c.Object, c.runs = c.Pos, o, append(slices.Clip(c.runs), i)
		c.steps = append(slices.Clip(c.steps), provenance.LaterStep{Kind: history.PostRenderer, Field: at, Result: o.Object})
		result, objects = append(result, c), objects[min(1, len(objects)-1):]
	}
	return result, nil
}

func (r *release) trace(def *object) *provenance.Trace {
	trace, controller := &provenance.Trace{}, &provenance.Controller{Definition: def.field}
	var runs []*provenance.Trace
	for i, run := range r.postRendered {
		runs = append(runs, provenance.Of(run.result, run.objects, controller))
		trace.Matches = append(trace.Matches, runs[i].Matches...)
	}
	for _, c := range r.objects {
		o := provenance.Charted(c.from.Object, c.from.Template, chartField(def), controller).Then(c.Object, c.steps)
		for run, place := range c.runs {
			o.AddLossesOf(runs[run].Objects[place])
		}
		trace.Objects = append(trace.Objects, o)
	}
	return trace
}
