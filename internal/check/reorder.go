package check

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// reorderedLists finds the two lists in which it matters that a merge moves the patch's items to the front.
func reorderedLists(o *checkedObject) {
	for _, m := range o.Merges() {
		if m.Name() != "initContainers" && m.Name() != "env" {
			continue
		}
		for i, item := range m.Built {
			first := manifest.Get[string](item, "name")
			for _, later := range m.Built[i+1:] {
				second := manifest.Get[string](later, "name")
				if m.Name() == "env" && usesVariable(manifest.Get[string](item, "value"), second) && !writes(m, first, second) {
					o.add(finding(moverOf(m, first), m.Path.Item(i, item),
						"the patch put %s before %s, so $(%[2]s) is not expanded; list %[2]s first in the patch", first, second))
					break
				}
				if m.Name() == "initContainers" && writes(m, second, first) && !writes(m, first, second) {
					o.add(finding(moverOf(m, first), m.Path.Item(i, item),
						"the patch made %s run before %s; list both in the patch, in the order that you want", first, second))
					break
				}
			}
		}
	}
}

func usesVariable(value, name string) bool {
	return strings.Contains(strings.ReplaceAll(value, "$$", ""), "$("+name+")")
}

func indexOf(v provenance.Version, name string) int {
	return slices.IndexFunc(v.Items, func(item *yaml.Node) bool { return manifest.Scalar(item, "name") == name })
}

// writes reports whether any layer has the two items in this order.
func writes(m provenance.Merge, first, second string) bool {
	return slices.ContainsFunc(m.Versions, func(v provenance.Version) bool {
		return indexOf(v, first) >= 0 && indexOf(v, first) < indexOf(v, second)
	})
}

// moverOf returns the place of an item in the last layer that has it.
func moverOf(m provenance.Merge, name string) diag.Position {
	for _, v := range slices.Backward(m.Versions) {
		if i := indexOf(v, name); i >= 0 {
			return v.Text.Pos(v.Items[i])
		}
	}
	return m.Patch().Pos
}
