package argocd

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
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
		if n.NotRendered == "" && p.isRendered() && (n.Err == nil || !p.isKustomize && p.chart == nil) {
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
	if p.chart != nil {
		return p.chartOutput(controller)
	} else if !p.isKustomize {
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
