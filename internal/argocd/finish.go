package argocd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/validate"
)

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
	id, s := o.ID(), n.settings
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
