package check

import (
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/listmerge"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/provenance"
)

// reorderedLists finds the lists in which it matters that a merge moves the patch's items to the front.
func reorderedLists(o *checkedObject) {
	for _, m := range o.Merges() {
		if m.Name() != "env" && !o.isOrdered(m.Path) {
			continue
		}
		list := orderOf(m)
		for i, first := range list.built {
			j := slices.IndexFunc(list.built[i+1:], func(second string) bool {
				if m.Name() == "env" {
					return usesVariable(manifest.Get[string](m.Built[i], "value"), second) && !list.writes(first, second)
				}
				return list.writes(second, first) && !list.writes(first, second)
			})
			if j < 0 {
				continue
			}
			format := "the patch put %s before %s; list both in the patch, in the order that you want"
			if m.Name() == "env" {
				format = "the patch put %s before %s, so $(%[2]s) is not expanded; list %[2]s first in the patch"
			} else if m.Name() == "initContainers" {
				format = "the patch made %s run before %s; list both in the patch, in the order that you want"
			}
			o.add(finding(list.moverOf(first), m.Path.Item(i, m.Built[i]), format, first, list.built[i+1+j]))
		}
	}
}

var (
	orderedField = memo.Regexp(`(?i)(steps|stages|phases|jobs|actions|commands|pipeline|routes|rules|filters|` +
		`middlewares|processors|transforms|chain|sequence|^http|^tcp)$`)
	orderedText = memo.Regexp(`(?i)\b(ordered list|in (the )?order\b( [^t]|[.,]|$| that| they)|sequentially|first match)`)
)

// isOrdered reports whether the order of a list has a meaning. In a custom kind, its name or its description says so.
func (o *checkedObject) isOrdered(path manifest.Path) bool {
	field, version := path[len(path)-1].Key, o.servedVersion()
	switch {
	case field == "initContainers":
		return true
	case o.builtin:
		return false
	case orderedField().MatchString(field):
		return true
	}
	return version != nil && orderedText().MatchString(version.Description(path))
}

func usesVariable(value, name string) bool {
	return strings.Contains(strings.ReplaceAll(value, "$$", ""), "$("+name+")")
}

// An order has the names of a merged list's items, and their places in each version of it.
type order struct {
	provenance.Merge
	built  []string
	places []map[string]int
}

// orderOf returns no items if nothing tells them apart.
func orderOf(m provenance.Merge) order {
	list, key := order{Merge: m}, listmerge.Name
	lacksKey := func(item *yaml.Node) bool { return manifest.Scalar(item, key) == "" }
	if slices.ContainsFunc(m.Patch().Items, lacksKey) {
		key = listmerge.AnyKey(m.Name(), m.Versions[0].Items, m.Patch().Items)
	}
	for i := 0; key != "" && i < len(m.Built); i++ {
		list.built = append(list.built, fmt.Sprint(manifest.Get[any](m.Built[i], key)))
	}
	for _, v := range m.Versions {
		list.places = append(list.places, listmerge.IndexBy(key, v.Items))
	}
	return list
}

// writes reports whether any layer has the two items in this order.
func (l order) writes(first, second string) bool {
	return slices.ContainsFunc(l.places, func(places map[string]int) bool {
		i, hasFirst := places[first]
		return hasFirst && i < places[second]
	})
}

// moverOf returns the place of an item in the last layer that has it.
func (l order) moverOf(name string) diag.Position {
	for n, v := range slices.Backward(l.Versions) {
		if i, found := l.places[n][name]; found {
			return v.Text.Pos(v.Items[i])
		}
	}
	return l.Patch().Pos
}
