package pipeline

import (
	"cmp"
	"slices"
	"sort"

	"sigs.k8s.io/kustomize/api/builtins"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/history"
)

// finish does what only the root of a build does, and returns the objects to print.
func (d *directory) finish(all *accumulation) (objects []*object, _ error) {
	if err := d.addHashes(all.set); err != nil {
		return nil, err
	}
	if err := d.followReferences(all); err != nil {
		return nil, err
	}
	if err := d.expandVars(all); err != nil {
		return nil, err
	}
	for _, o := range all.all() {
		kept, err := d.factory.RF().DropLocalNodes([]*yaml.RNode{&o.RNode})
		if err != nil {
			return nil, err
		}
		if len(kept) > 0 {
			objects = append(objects, o)
		} else {
			d.recordRemoval(d.step(history.LocalConfig, history.Entry{In: d.file}), o)
		}
	}
	if err := d.sort(objects); err != nil {
		return nil, err
	}
	step := d.step(history.Output, history.Entry{In: d.file})
	for _, o := range objects {
		if err := d.tidy(o); err != nil {
			return nil, err
		}
		o.record(step)
	}
	return objects, nil
}

// tidy adds the managed-by label, and removes the annotations that were not asked for.
func (d *directory) tidy(o *object) (err error) {
	if d.ManagedByLabel || d.keeps(types.ManagedByLabelOption) {
		label := builtins.LabelTransformerPlugin{
			Labels:     map[string]string{konfig.ManagedbyLabelKey: "kustomize-" + provenance.GetProvenance().Semver()},
			FieldSpecs: []types.FieldSpec{{Path: "metadata/labels", CreateIfNotPresent: true}},
		}
		err = label.Transform(d.factory.FromResource(o.Resource))
		o.record(d.metadataStep)
	}
	o.RemoveBuildAnnotations()
	if !d.keeps(types.OriginAnnotations) {
		err = cmp.Or(err, o.SetOrigin(nil))
	}
	if !d.keeps(types.TransformerAnnotations) {
		err = cmp.Or(err, o.ClearTransformations())
	}
	if d.origin != nil && holdsUnlisted(o.YNode()) {
		return unsupportedf("a copy of the annotation %s", transformersAnnotation)
	}
	return err
}

// sort puts the objects in the order that sortOptions, or else --reorder, asks for.
func (d *directory) sort(objects []*object) error {
	options := d.k.SortOptions
	switch {
	case options == nil && d.KeepOrder:
		return nil
	case options == nil:
		options = &types.SortOptions{Order: types.LegacySortOrder}
	case d.Reorder:
		d.Warn("Sorting order is set both in 'kustomization.yaml' ('sortOptions') and in a CLI flag ('--reorder'). " +
			"Using the kustomization file over the CLI flag.")
	}
	if options.Order == types.FIFOSortOrder && options.LegacySortOptions == nil {
		return nil
	}
	if options.Order != types.LegacySortOrder {
		return errRefused
	}
	type sortable struct {
		*object
		name string
	}
	sorted := make([]sortable, len(objects))
	for i, o := range objects {
		sorted[i] = sortable{o, cmp.Or(o.id().Namespace, "~X") + "|" + cmp.Or(o.id().Name, "~N")}
	}
	// The order of kinds is not always a total one, so this must be the algorithm that kustomize uses.
	sort.Slice(sorted, func(i, j int) bool {
		if a, b := sorted[i].id().Gvk, sorted[j].id().Gvk; !a.Equals(b) {
			return isEarlier(a, b, options.LegacySortOptions)
		}
		return sorted[i].name < sorted[j].name
	})
	for i, s := range sorted {
		objects[i] = s.object
	}
	return nil
}

// isEarlier compares two kinds. lists is nil for kustomize's own.
func isEarlier(a, b resid.Gvk, lists *types.LegacySortOptions) bool {
	if a.Kind == types.NamespaceKind && b.Kind == types.NamespaceKind && (a.Group == "" || b.Group == "") {
		a, b = b, a // the core one comes first
	}
	if lists == nil {
		return a.IsLessThan(b)
	}
	text := func(gvk resid.Gvk) string {
		return cmp.Or(gvk.Group, "~G") + "_" + cmp.Or(gvk.Version, "~V") + "_" + cmp.Or(gvk.Kind, "~K")
	}
	return cmp.Or(cmp.Compare(rank(a.Kind, lists), rank(b.Kind, lists)), cmp.Compare(text(a), text(b))) < 0
}

// rank is 0 for a kind in neither list. Its last mention counts.
func rank(kind string, lists *types.LegacySortOptions) int {
	for i, listed := range slices.Backward(lists.OrderLast) {
		if listed == kind {
			return i + 1
		}
	}
	for i, listed := range slices.Backward(lists.OrderFirst) {
		if listed == kind {
			return i - len(lists.OrderFirst)
		}
	}
	return 0
}
