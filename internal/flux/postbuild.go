package flux

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kustomize/codec"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
)

// An output is what Flux makes of a build. Like a build, it is shared and never changes.
type output struct {
	objects []finished
	// used are the variables that were looked up, and unresolved those of them that stay as they are written.
	used, unresolved map[string]bool
	// unset are the uses of variables that no source could supply. refusal is a substitution that fails in any case.
	unset   []remark
	refusal *remark
	losses  []loss
}

// A loss is a label or annotation that is no string, and for which Flux drops all that the object has.
type loss struct {
	before finished
	path   manifest.Path
}

// A finished is one object as it would be applied.
type finished struct {
	*manifest.Object
	built int // its place in the build
	steps []provenance.LaterStep
}

// A remark is about a field of one of the objects.
type remark struct {
	object int
	path   manifest.Path
	text   string
}

// finish does what follows the build. n.vars must be set.
func (s *side) finish(n *node) *output {
	key := fingerprint(n.ID, n.vars, n.spec.CommonMetadata)
	out, _ := n.build.outputs.Get(key, func() (*output, error) {
		out := &output{used: map[string]bool{}, unresolved: map[string]bool{}}
		for i, o := range n.build.objects {
			if strings.HasPrefix(o.GetAPIVersion(), "kustomize.config.k8s.io/") && o.GetKind() == "Kustomization" {
				continue // Flux drops a kustomization that is listed as a resource
			}
			f := finished{Object: o, built: i}
			if n.vars != nil && !OptsOut(o) {
				out.substitute(&f, n.build.result.Documents[i], &substituter{
					variables: n.vars, vault: s.vault, reveals: s.ShowSecrets,
					used: out.used, unresolved: out.unresolved, unset: map[string]string{},
				})
			}
			if n.def != nil {
				owner := map[string]string{OwnerName: n.def.GetName(), OwnerNamespace: n.def.GetNamespace()}
				out.set(&f, history.Labels, owner, manifest.Keys("metadata", "name"))
				out.set(&f, history.Labels, n.spec.CommonMetadata.Labels, inSpec("commonMetadata", "labels"))
				out.set(&f, history.Annotations, n.spec.CommonMetadata.Annotations, inSpec("commonMetadata", "annotations"))
			}
			out.objects = append(out.objects, f)
		}
		return out, nil
	})
	return out
}

// OptsOut reports whether an object asks for no substitution.
func OptsOut(o *manifest.Object) bool {
	const key = kustomizeGroup + "/substitute"
	return o.Label(key) == "disabled" || o.Annotation(key) == "disabled"
}

// substitute works on the object's text, which is then read again. So a value can change its type.
func (out *output) substitute(f *finished, document codec.Document, s *substituter) {
	text, err := document.YAML()
	if err != nil || !bytes.Contains(text, []byte("$")) { // its fields have been decoded, so it prints
		return
	}
	refuse := func(message string, isCause func(text string) bool) {
		out.refusal = cmp.Or(out.refusal, &remark{len(out.objects), firstField(f.Object, isCause), message})
	}
	expanded, hasSecret, err := s.expand(string(text))
	if err != nil {
		refuse(err.Error(), func(text string) bool {
			_, _, err := s.expand(text)
			return err != nil
		})
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.unset)) {
		uses := func(text string) bool { return strings.Contains(strings.ReplaceAll(text, "$$", ""), "${"+name) }
		out.unset = append(out.unset, remark{len(out.objects), firstField(f.Object, uses), name})
	}
	if expanded == string(text) {
		return
	}
	fields := decode(expanded)
	if fields == nil || hasSecret && decode(s.vault.Reveal(expanded)) == nil {
		// The parser's own words could quote a Secret.
		refuse("with its variables filled in, the object is not valid YAML; quote the value", func(text string) bool {
			expanded, _, _ := s.expand(text)
			return expanded != text && decode("key: "+s.vault.Reveal(expanded)) == nil
		})
		return
	}
	substituted := f.WithFields(fields)
	substituted.IsSubstituted = true
	if substituted.GetName() == "" || substituted.GetKind() == "" || substituted.GetAPIVersion() == "" {
		out.refusal = cmp.Or(out.refusal, &remark{len(out.objects), manifest.Keys("metadata", "name"),
			"with its variables filled in, the object lacks a name, kind or apiVersion that is a string"})
		return
	}
	f.Object = substituted
	f.steps = append(f.steps, provenance.LaterStep{Kind: history.Substitution, Field: inSpec("postBuild"), Result: fields})
}

// decode returns nil for a text that is not a mapping.
func decode(text string) manifest.Fields {
	value, _ := manifest.Chunk{Text: text, Pos: diag.Position{Line: 1}}.Decode()
	return manifest.Get[manifest.Fields](value)
}

// firstField returns the path of the first field whose key or text passes a test, or nil.
func firstField(o *manifest.Object, test func(text string) bool) (found manifest.Path) {
	manifest.Walk(o.Object, nil, func(path manifest.Path, value any) bool {
		if found == nil && len(path) > 0 && (test(path[len(path)-1].Key) || test(manifest.Get[string](value))) {
			found = path
		}
		return found == nil
	})
	return found
}

// set adds labels or annotations to the object's own metadata, as a field of the app's definition asks.
func (out *output) set(f *finished, kind history.Kind, pairs map[string]string, field manifest.Path) {
	if len(pairs) == 0 {
		return
	}
	metadata, merged := maps.Clone(manifest.Get[manifest.Fields](f.Object.Object, "metadata")), manifest.Fields{}
	own := manifest.Get[manifest.Fields](metadata, string(kind))
	for _, key := range slices.Sorted(maps.Keys(own)) {
		text, isText := own[key].(string)
		if !isText && own[key] != nil {
			out.losses = append(out.losses, loss{*f, manifest.Keys("metadata", string(kind), key)})
			clear(merged)
			break
		}
		merged[key] = text
	}
	for key, value := range pairs {
		merged[key] = value
	}
	metadata[string(kind)] = merged
	o := f.WithFields(maps.Clone(f.Object.Object))
	o.Object["metadata"] = metadata
	f.Object = o
	f.steps = append(f.steps, provenance.LaterStep{
		Kind: kind, Field: field, Result: manifest.Fields{"metadata": metadata},
	})
}

// trace returns the app's objects with their history.
func (n *node) trace() *provenance.Trace {
	if n.release != nil {
		return n.release.trace(n.def)
	}
	trace := n.buildTrace()
	built := trace.Objects
	trace.Objects, trace.Warnings = nil, slices.Clone(n.Warnings)
	for _, f := range n.output.objects {
		trace.Objects = append(trace.Objects, built[f.built].Then(f.Object, f.steps))
	}
	return trace
}

// buildTrace stops before the steps that follow the build.
func (n *node) buildTrace() *provenance.Trace {
	var controller *provenance.Controller
	if n.def != nil {
		controller = &provenance.Controller{Definition: n.def.field, Variable: func(name string) provenance.Source {
			if v := n.vars.ByName[name]; v.from != nil {
				return v.from.field(v.field)
			}
			return provenance.Source{}
		}}
	}
	return provenance.Of(n.build.result, n.build.objects, controller)
}

// noteLosses reports the labels and annotations that Flux drops.
func (n *node) noteLosses() {
	trace := sync.OnceValue(n.buildTrace)
	for _, l := range n.output.losses {
		o := &object{Object: l.before.Object, traced: func() *provenance.Object {
			return trace().Objects[l.before.built].Then(l.before.Object, l.before.steps)
		}}
		n.report(o.faultf(l.path, "is no string, so Flux drops all of the object's %s in silence; quote it",
			l.path[1].Key), app.MetadataDropped)
	}
}

// unsetMessage says what Flux does about a variable.
func (v *variables) unsetMessage(name string) string {
	outcome := "Flux fails"
	if v.IsLenient {
		outcome = "Flux leaves it empty"
	}
	return mask.Tokens("no source sets ${" + name + "}, so " + outcome +
		"; set it, give it a default, or write $${" + name + "}")
}
