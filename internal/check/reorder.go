package check

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/manifest"
)

// reorderedLists finds the two lists in which it matters that a merge moves the patch's items to the front.
func (s *subject) reorderedLists() {
	for _, m := range s.merges() {
		if m.name() != "initContainers" && m.name() != "env" {
			continue
		}
		for i, item := range m.built {
			first := manifest.Get[string](item, "name")
			for _, later := range m.built[i+1:] {
				second := manifest.Get[string](later, "name")
				if m.name() == "env" && usesVariable(manifest.Get[string](item, "value"), second) && !m.writes(first, second) {
					s.reportAt(m.moverOf(first), Reordered, m.path.Item(i, item),
						"the patch put %s before %s, so $(%[2]s) is not expanded; list %[2]s first in the patch", first, second)
					break
				}
				if m.name() == "initContainers" && m.writes(second, first) && !m.writes(first, second) {
					s.reportAt(m.moverOf(first), Reordered, m.path.Item(i, item),
						"the patch made %s run before %s; list both in the patch, in the order that you want", first, second)
					break
				}
			}
		}
	}
}

func usesVariable(value, name string) bool {
	return strings.Contains(strings.ReplaceAll(value, "$$", ""), "$("+name+")")
}

func (v version) index(name string) int {
	return slices.IndexFunc(v.items, func(item *yaml.Node) bool { return scalar(item, "name") == name })
}

// writes reports whether any layer has the two items in this order.
func (m merge) writes(first, second string) bool {
	return slices.ContainsFunc(m.versions, func(v version) bool { return v.index(first) >= 0 && v.index(first) < v.index(second) })
}

// moverOf returns the place of an item in the last layer that has it.
func (m merge) moverOf(name string) manifest.Position {
	for _, v := range slices.Backward(m.versions) {
		if i := v.index(name); i >= 0 {
			return v.layer.Pos(v.items[i])
		}
	}
	return m.patch().pos
}
