package argocd

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/validate"
)

// An output is what one source renders.
type output struct {
	objects []*manifest.Object
	// trace gives each call a trace of its own, whose objects are in the same order.
	trace func() *provenance.Trace
}

// A finished is one object as it would be applied.
type finished struct {
	*manifest.Object
	output, index int
	steps         []provenance.LaterStep
}

// render builds an Application or a holder. Any number can run at once.
func (n *node) render() {
	n.isBuilt, n.objects, n.Objects = true, nil, nil
	// What is sound of a broken app is kept in objects, so that it hides no app below it.
	var outputs []output
	for _, p := range n.parts {
		if n.NotRendered == "" && p.isRendered() && (n.Err == nil || !p.isKustomize) {
			outputs = append(outputs, p.output())
		}
	}
	outputs = slices.DeleteFunc(outputs, func(out output) bool { return out.trace == nil })
	var all []finished
	for i, out := range outputs {
		for j, o := range out.objects {
			all = append(all, n.finish(finished{Object: o, output: i, index: j}))
		}
	}
	outline := sync.OnceValue(func() *provenance.Trace { return n.traceOf(outputs, all) })
	for i, f := range all {
		n.objects = append(n.objects, &object{Object: f.Object, traced: func() *provenance.Object {
			return outline().Objects[i]
		}})
	}
	if !n.IsRendered() {
		return
	}
	var kept []finished
	for i, isKept := range n.withoutRepeats(all) {
		if isKept {
			kept, n.Objects = append(kept, all[i]), append(n.Objects, all[i].Object)
		}
	}
	n.Trace = func() *provenance.Trace { return n.traceOf(outputs, kept) }
	if n.def != nil {
		n.checkMetadata()
		n.objects = slices.DeleteFunc(n.objects, func(o *object) bool {
			return len(kept) < len(all) && !slices.Contains(n.Objects, o.Object)
		})
		n.Affixes.Add(n.spec.Destination.Namespace, "", "")
	}
}

// output returns the zero value for a kustomization that does not build.
func (p *part) output() output {
	n := p.node
	var controller *provenance.Controller
	if n.def != nil {
		controller = &provenance.Controller{Definition: p.definition}
	}
	if !p.isKustomize {
		var docs []manifest.Document
		texts := map[string][]byte{}
		for _, path := range p.files {
			f := n.read(p.revision.tree, path, true)
			docs, texts[f.name] = append(docs, n.documentsOf(f)...), f.data
		}
		return output{manifest.Objects(docs), func() *provenance.Trace {
			trace := &provenance.Trace{Files: texts}
			for _, doc := range docs {
				trace.Objects = append(trace.Objects, provenance.InApp(doc, controller))
			}
			return trace
		}}
	}
	b := p.build()
	switch {
	case b.err != nil && p.hasUnknownOptions():
		n.NotRendered = "its kustomize options depend on a value that only a real cluster has"
	case b.failed != nil:
		p.fail(b.failed, "%s", b.err)
	case b.err != nil && diag.Of(b.err).Code == diag.NeedsFlag:
		n.NotRendered = diag.Of(b.err).Error()
	case b.err != nil:
		n.failWith(b.err)
	default:
		n.Warnings = append(n.Warnings, b.result.Warnings...)
		for _, k := range b.result.Inputs.Kustomizations() {
			n.Affixes.Add(k.Namespace, k.NamePrefix, k.NameSuffix)
		}
		for _, in := range b.result.Inputs {
			n.keep(in.Name, in.Data)
		}
		return output{b.objects, func() *provenance.Trace { return provenance.Of(b.result, b.objects, controller) }}
	}
	return output{}
}

func (p *part) hasUnknownOptions() bool {
	text, _ := json.Marshal(p.Kustomize) // it was decoded from JSON
	return p.node.Placeholder != "" && p.node.isUnknown(string(text))
}

func (n *node) traceOf(outputs []output, objects []finished) *provenance.Trace {
	whole := &provenance.Trace{Files: map[string][]byte{}, Warnings: slices.Clone(n.Warnings)}
	var built [][]*provenance.Object
	for _, out := range outputs {
		trace := out.trace()
		maps.Copy(whole.Files, trace.Files)
		built, whole.Fallback = append(built, trace.Objects), cmp.Or(whole.Fallback, trace.Fallback)
		whole.Removed, whole.Matches = append(whole.Removed, trace.Removed...), append(whole.Matches, trace.Matches...)
		whole.Kustomizations = append(whole.Kustomizations, trace.Kustomizations...)
	}
	for _, f := range objects {
		whole.Objects = append(whole.Objects, built[f.output][f.index].Then(f.Object, f.steps))
	}
	return whole
}

// finish does what the application controller does before it applies an object.
func (n *node) finish(f finished) finished {
	if n.def == nil {
		return f
	}
	change := func(kind history.Kind, field manifest.Path, edit func(metadata manifest.Fields)) {
		metadata := manifest.Fields{}
		maps.Copy(metadata, manifest.Get[manifest.Fields](f.Object.Object, "metadata"))
		edit(metadata)
		o := manifest.New(maps.Clone(f.Object.Object))
		o.Object["metadata"], o.Pos = metadata, f.Pos
		f.Object = o
		result := manifest.Fields{"metadata": metadata}
		f.steps = append(f.steps, provenance.LaterStep{Kind: kind, Field: field, Result: result})
	}
	namespace := n.spec.Destination.Namespace
	switch isGlobal := n.isClusterScoped(f.Object); {
	case isGlobal && f.GetNamespace() != "":
		change(history.Namespace, inSpec("destination"), func(metadata manifest.Fields) { delete(metadata, "namespace") })
	case !isGlobal && f.GetNamespace() == "" && namespace != "":
		change(history.Namespace, inSpec("destination", "namespace"), func(metadata manifest.Fields) {
			metadata["namespace"] = namespace
		})
	}
	if !f.Is(kinds.CRD) {
		o := f.Object
		change(history.Tracking, manifest.Keys("metadata", "name"), func(metadata manifest.Fields) { n.track(o, metadata) })
	}
	return f
}

const trackingID = "argocd.argoproj.io/tracking-id"

// track marks an object's metadata as the app's.
func (n *node) track(o *manifest.Object, metadata manifest.Fields) {
	set := func(field, key, value string) {
		own, isMapping := metadata[field].(manifest.Fields)
		if !isMapping && metadata[field] != nil { // checkMetadata reports it
			return
		}
		pairs := make(manifest.Fields, len(own)+1)
		maps.Copy(pairs, own)
		pairs[key], metadata[field] = value, pairs
	}
	const longestLabel = 63
	id, s := o.ID(), n.pass.fromFiles
	for _, key := range s.ownerLabels() {
		set("labels", key, strings.TrimRight(n.ID.Name[:min(len(n.ID.Name), longestLabel)], "-._"))
	}
	for _, key := range s.ownerAnnotations() {
		set("annotations", key, n.ID.Name+":"+id.Group+"/"+id.Kind+":"+cmp.Or(id.Namespace, n.spec.Destination.Namespace)+
			"/"+o.GetName())
	}
}

// checkMetadata finds what keeps Argo CD from marking an object, and so from rendering any.
func (n *node) checkMetadata() {
	for _, o := range n.objects {
		for i, field := range []string{"labels", "annotations"} {
			pairs := manifest.Get[manifest.Fields](o.Object.Object, "metadata", field)
			isMarked := [][]string{n.Pruning.OwnerLabels, n.Pruning.OwnerAnnotations}[i] != nil && !o.Is(kinds.CRD)
			for _, key := range slices.Sorted(maps.Keys(pairs)) {
				if _, isText := pairs[key].(string); !isText && isMarked {
					n.report(o, manifest.Keys("metadata", field, key), validate.WrongType,
						"must be a string, or Argo CD renders none of the app; put it in quotes")
					n.reported().StopsApply = true
				}
			}
		}
	}
}

// withoutRepeats says which objects count. Of two with one name, the last does. That is the way for a source to
// override another, and a mistake within one.
func (n *node) withoutRepeats(all []finished) []bool {
	isKept, last := make([]bool, len(all)), map[manifest.ID]int{}
	for i, f := range slices.Backward(all) {
		later, isRepeated := last[f.ID()]
		isKept[i] = !isRepeated || f.GetName() == "" || n.def == nil && kindOf(f.Object) == ""
		switch {
		case isKept[i]:
			last[f.ID()] = i
		case all[later].output != f.output || n.def == nil: // the pass reports a holder's
		case kindOf(f.Object) != "":
			n.report(n.objects[i], manifest.Keys("metadata", "name"), app.DuplicateApp,
				"%s has this name too, and Argo CD takes only that one; rename one", all[later].Pos.File)
		default:
			n.report(n.objects[i], manifest.Keys("metadata", "name"), app.SharedObject,
				"%s has this object too, and Argo CD applies only that one; remove one", all[later].Pos.File)
		}
	}
	return isKept
}
