package check

import (
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// replacedLists finds lists of a custom resource that a patch replaced, though their items have a key to be merged by.
func replacedLists(o *checkedObject) {
	if o.builtin || o.misnamed != nil {
		return
	}
	gvk, d := o.GroupVersionKind(), o.definition
	kind, _ := kinds.Lookup(gvk.GroupKind())
	o.reportLosses("kustomize merges the lists of a custom kind only with a schema (see kmt schema merge)",
		func(m provenance.Merge) string {
			keys := kind.Lists[strings.Join(m.Path.Keys(), "/")].Keys
			if keys == nil && d != nil && d.Served(gvk.Version) != nil {
				keys = d.Served(gvk.Version).ListKeys(m.Path)
			}
			if keys != nil {
				return keys[0]
			}
			for _, pod := range kinds.PodSpecs(o.Object.Object) {
				if pod.Path.Covers(m.Path) {
					return mergeKey(o, "Pod", append(manifest.Keys("spec"), m.Path[len(pod.Path):]...))
				}
			}
			if m.Name() == "containers" || m.Name() == "initContainers" {
				return "name"
			}
			return ""
		})
}

// lostMerges finds lists of a built-in kind that were replaced because an openapi field displaced kustomize's
// own schema.
func lostMerges(o *checkedObject) {
	if o.in.withSchema != nil && o.builtin {
		why := fmt.Sprintf("the openapi field at %s replaces the built-in schema; give it the output of kmt schema merge",
			o.in.withSchema.Pos(manifest.Keys("openapi")))
		o.reportLosses(why, func(m provenance.Merge) string { return mergeKey(o, "", m.Path) })
	}
}

// mergeKey returns the key by which Kubernetes merges the list at path, in o's own kind or else in a core one.
func mergeKey(o *checkedObject, coreKind string, path manifest.Path) string {
	gvk := o.GroupVersionKind()
	if coreKind != "" {
		gvk.Group, gvk.Version, gvk.Kind = "", "v1", coreKind
	}
	object, err := kinds.Types().New(gvk)
	if err != nil {
		return ""
	}
	var lookup strategicpatch.LookupPatchMeta
	lookup, err = strategicpatch.NewPatchMetaFromStruct(object)
	var meta strategicpatch.PatchMeta
	for i, step := range path {
		switch {
		case err != nil:
			return ""
		case step.InList:
		case i == len(path)-1 || path[i+1].InList:
			lookup, meta, err = lookup.LookupPatchMetadataForSlice(step.Key)
		default:
			lookup, meta, err = lookup.LookupPatchMetadataForStruct(step.Key)
		}
	}
	return meta.GetPatchMergeKey()
}

// reportLosses reports each outermost list that has lost something to a patch.
// keyOf gives "" for a list that is meant to be replaced.
func (o *checkedObject) reportLosses(why string, keyOf func(provenance.Merge) string) {
	var reported []manifest.Path
	for _, m := range o.Merges() {
		if slices.ContainsFunc(reported, func(outer manifest.Path) bool { return outer.Covers(m.Path) }) ||
			len(m.Built) != len(m.Patch().Items) {
			continue
		}
		if lost := losses(m, keyOf(m)); lost != nil {
			reported = append(reported, m.Path)
			o.add(finding(m.Patch().Pos, m.Path, "the patch replaced this list, and lost %s: %s", diag.Some(lost, 3), why))
		}
	}
}

// losses names the items, and the fields of items, that an earlier layer has and the built list does not.
func losses(m provenance.Merge, key string) []string {
	var lost []string
	for _, earlier := range m.Versions[:len(m.Versions)-1] {
		for _, item := range earlier.Items {
			name := manifest.Scalar(item, key)
			if key == "" || name == "" {
				continue
			}
			// The patch's own text is compared, because a later transformer may rename what is built.
			i := slices.IndexFunc(m.Patch().Items, func(other *yaml.Node) bool { return manifest.Scalar(other, key) == name })
			if i < 0 && !slices.ContainsFunc(m.Built, func(built any) bool {
				return fmt.Sprint(manifest.Get[any](built, key)) == name
			}) {
				lost = append(lost, name)
			}
			for j := 0; i >= 0 && j < len(item.Content); j += 2 {
				field := item.Content[j].Value
				written, _ := manifest.MergedEntry(m.Patch().Items[i], field)
				if written == nil && item.Content[j+1].Tag != "!!null" && field != "<<" && !has(m, key, name, field) {
					lost = append(lost, name+"."+field)
				}
			}
		}
	}
	slices.Sort(lost)
	return slices.Compact(lost)
}

func has(m provenance.Merge, key, name, field string) bool {
	return slices.ContainsFunc(m.Built, func(built any) bool {
		return fmt.Sprint(manifest.Get[any](built, key)) == name && manifest.Get[any](built, field) != nil
	})
}
