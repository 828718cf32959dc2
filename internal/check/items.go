package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// duplicateItems finds two items with one key, in a list of Kubernetes' own that is keyed.
func duplicateItems(o *checkedObject) {
	visit := func(path manifest.Path, fields manifest.Fields, goType any) {
		if meta, err := strategicpatch.NewPatchMetaFromStruct(goType); err == nil {
			o.visitKeyedLists(path, fields, meta)
		}
	}
	if object, err := kinds.Types().New(o.GroupVersionKind()); err == nil {
		visit(nil, o.Fields(), object)
	} else if !o.builtin {
		for _, pod := range kinds.PodSpecs(o.Object.Object) {
			visit(pod.Path, pod.Spec, corev1.PodSpec{})
		}
	}
}

func (o *checkedObject) visitKeyedLists(path manifest.Path, fields manifest.Fields, in strategicpatch.LookupPatchMeta) {
	for key, value := range fields {
		if mapping, isMapping := value.(manifest.Fields); isMapping && key != "status" {
			if inner, _, err := in.LookupPatchMetadataForStruct(key); err == nil {
				o.visitKeyedLists(path.Key(key), mapping, inner)
			}
		}
		items := manifest.Get[[]any](value)
		if len(items) == 0 || manifest.Get[manifest.Fields](items[0]) == nil {
			continue
		}
		inner, meta, err := in.LookupPatchMetadataForSlice(key)
		if err != nil {
			continue
		}
		if first := meta.GetPatchMergeKey(); first != "" {
			o.reportRepeats(path.Key(key), items, keysStartingWith(first))
		}
		for i, item := range items {
			o.visitKeyedLists(path.Key(key).Item(i, item), manifest.Get[manifest.Fields](item), inner)
		}
	}
}

// keysStartingWith adds the second keys, which the Go types have only in comments.
func keysStartingWith(first string) itemKeys {
	switch first {
	case "port", "containerPort":
		return itemKeys{first, "protocol"}
	case "topologyKey":
		return itemKeys{first, "whenUnsatisfiable"}
	}
	return itemKeys{first}
}

func (o *checkedObject) reportRepeats(list manifest.Path, items []any, keys itemKeys) {
	seen := map[string]int{}
	for i, item := range items {
		fields := manifest.Get[manifest.Fields](item)
		key := keys.of(fields)
		first, isRepeat := seen[key]
		if !isRepeat {
			seen[key] = i
			continue
		}
		path := list.Item(i, item)
		isRefused := func(f validate.Fault) bool { return f.Code == validate.InvalidValue && path.Covers(f.Path) }
		if written(fields, keys[0]) == "" || o.in.isUnknown(key) || slices.ContainsFunc(o.faults, isRefused) {
			continue
		}
		from, earlier := o.Locate(path.Key(keys[0])), o.Locate(list.Item(first, items[first]).Key(keys[0]))
		if earlier.Layer > from.Layer {
			from, earlier = earlier, from
		}
		also := "is listed twice"
		if earlier.Pos != from.Pos && !earlier.Approximate {
			also = "is also listed at " + earlier.Pos.String()
		}
		f := finding(from.Pos, path, "%s %s, and a server-side apply refuses that; keep one", key, also)
		f.Approximate = from.Approximate
		if o.builtin && o.in.app != nil && o.in.app.Kind == app.Kustomization { // Flux applies in no other way
			f.Severity = diag.Error
		}
		o.add(f)
	}
}
