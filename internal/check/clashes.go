package check

import (
	"slices"

	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/validate"
)

// invalidValues adds to the schema's verdict what a merge has made invalid in the pods of a custom resource.
// A CRD lets that pass, so it is the operator that fails.
func invalidValues(o *checkedObject) {
	serverWouldRefuse(o)
	if o.builtin {
		return
	}
	for _, m := range o.KeyedMerges() {
		field := m.Path[len(m.Path)-1].Key
		for _, built := range m.Final {
			i := slices.IndexFunc(m.Patch, func(item provenance.Item) bool { return itemKeys(m.Keys).fit(item.Fields, built) })
			if i < 0 {
				continue
			}
			if kept, added := clashIn(field, built, m.Patch[i].Fields); kept != nil {
				o.add(finding(m.Patch[i].Pos(), m.Path, "the merge kept %s in %s, and a pod cannot have that with the patch's "+
					"%s; change it in the patch, or set it to null", kept, itemKeys(m.Keys).of(built), added))
			}
		}
	}
}

// clashIn returns two fields of a merged item that Kubernetes refuses together: one that the patch's item lacks, and
// one that it has. A list inside the item is a merge of its own.
func clashIn(list string, built, patch manifest.Fields) (kept, added manifest.Path) {
	// The list may be a pod's or a container's. The other has an unknown field, which is no clash.
	pod := manifest.New(manifest.Fields{"apiVersion": "v1", "kind": "Pod", "spec": manifest.Fields{
		"containers": []any{manifest.Fields{list: []any{built}}},
	}})
	if list != "containers" {
		manifest.Get[manifest.Fields](pod.Object, "spec")[list] = []any{built}
	}
	inItem := func(at manifest.Path) manifest.Path {
		return at[min(slices.IndexFunc(at, func(step manifest.Step) bool { return step.Key == list })+2, len(at)):]
	}
	faults, _ := validate.Builtin(pod, validate.LatestMinor)
	for _, fault := range faults {
		kept, added = inItem(fault.ConflictsWith), inItem(fault.Path)
		if kept.Counterpart(patch) != nil {
			kept, added = added, kept
		}
		if fault.ConflictsWith != nil && len(kept.Keys()) == len(kept) && kept.Counterpart(patch) == nil &&
			added.Counterpart(patch) != nil {
			return kept, added
		}
	}
	return nil, nil
}
