package check

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// lostItems finds the items that a merge dropped, and those of a patch that it ignored.
func lostItems(o *checkedObject) { o.reportMerges(false) }

// lostPorts does so for ports. kustomize merges them by number and protocol, but does not know that TCP is the default.
func lostPorts(o *checkedObject) { o.reportMerges(true) }

func (o *checkedObject) reportMerges(ofPorts bool) {
	for _, m := range o.KeyedMerges() {
		if keys := itemKeys(m.Keys); keys.areOfPorts() == ofPorts {
			for _, f := range (merge{m, keys}).faults() {
				o.add(f)
			}
		}
	}
}

func hasMergeFault(edit provenance.Edit) bool {
	return slices.ContainsFunc(edit.Object.KeyedMerges(), func(m provenance.KeyedMerge) bool {
		return m.Layer == edit.Layer && merge{m, m.Keys}.faults() != nil
	})
}

// A merge is judged by what went in and what came out. Its keys only explain a fault.
type merge struct {
	provenance.KeyedMerge
	keys itemKeys
}

func (m merge) faults() (faults []Finding) {
	lost := slices.DeleteFunc(slices.Clone(m.Before), func(item provenance.Item) bool {
		return m.survives(item, m.After) || m.survives(item, m.Final)
	})
	ignored := slices.DeleteFunc(slices.Clone(m.Patch), func(item provenance.Item) bool {
		return m.isApplied(item, m.After) || m.isApplied(item, m.Final)
	})
	all := slices.Concat(m.Patch, m.Before)
	if i := slices.IndexFunc(all, m.lacksKey); i >= 0 && len(lost)+len(ignored) > 0 {
		return []Finding{finding(all[i].Pos(), m.Path,
			"this item has no %s, by which kustomize merges the list, so %s; give it one", m.keys[0], m.outcome(lost))}
	}
	for i, item := range slices.Concat(lost, ignored) {
		faults = append(faults, m.explain(item, i >= len(lost)))
	}
	return faults
}

func (m merge) lacksKey(item provenance.Item) bool {
	return item.Fields != nil && written(item.Fields, m.keys[0]) == "" && !isListDirective(item)
}

func isListDirective(item provenance.Item) bool {
	return len(item.Fields) == 1 && item.Fields["$patch"] != nil
}

func isDeletion(item provenance.Item) bool { return item.Fields["$patch"] == "delete" }

func (m merge) outcome(lost []provenance.Item) string {
	if len(lost) == 0 {
		return "the patch to the list was ignored"
	}
	var names []string
	for _, item := range lost {
		if m.lacksKey(item) {
			names = append(names, "an item without one")
		} else {
			names = append(names, m.keys.of(item.Fields))
		}
	}
	return "the merge lost " + diag.Some(slices.Compact(names), 3)
}

// twins returns the items of a list that have the same keys as one.
func (m merge) twins(item provenance.Item, list []provenance.Item) []provenance.Item {
	return slices.DeleteFunc(slices.Clone(list), func(other provenance.Item) bool {
		return m.keys.of(other.Fields) != m.keys.of(item.Fields) || isDeletion(other) != isDeletion(item)
	})
}

// survives reports whether an item of the object is in a later list, or was meant not to be.
func (m merge) survives(item provenance.Item, list []manifest.Fields) bool {
	expected := item.Fields
	for _, p := range m.Patch {
		if !m.lacksKey(p) && !isListDirective(p) && m.keys.fit(p.Fields, item.Fields) {
			if p.Fields["$patch"] != nil {
				return true
			}
			expected = without(expected, p.Fields)
		}
	}
	isUnique := !m.lacksKey(item) && len(m.twins(item, m.Before)) == 1
	return item.Fields == nil || slices.ContainsFunc(list, func(built manifest.Fields) bool {
		return m.keys.fit(item.Fields, built) && (isUnique || holds(built, expected)) || m.isMovedBy(item, built)
	})
}

// isMovedBy reports whether the patch has given a named port another protocol.
func (m merge) isMovedBy(item provenance.Item, built manifest.Fields) bool {
	return item.Fields["name"] != nil && written(item.Fields, "name") == written(built, "name") &&
		m.keys.areOfPorts() && written(item.Fields, m.keys[0]) == written(built, m.keys[0])
}

func without(item, patch manifest.Fields) manifest.Fields {
	rest := manifest.Fields{}
	for key, value := range item {
		if _, isPatched := patch[key]; !isPatched {
			rest[key] = value
		}
	}
	return rest
}

// isApplied reports whether a later list shows what an item of the patch asks for.
func (m merge) isApplied(item provenance.Item, list []manifest.Fields) bool {
	fits := func(built manifest.Fields) bool { return m.keys.fit(item.Fields, built) }
	switch {
	case item.Fields == nil || isListDirective(item):
		return true
	case isDeletion(item):
		return m.lacksKey(item) || len(m.twins(item, m.Patch)) < len(m.namesakesInPatch(item)) ||
			!slices.ContainsFunc(list, fits)
	case len(m.keys) == 1 && !m.lacksKey(item) && len(m.twins(item, m.Patch)) == 1 && len(m.twins(item, m.Before)) <= 1:
		return slices.ContainsFunc(list, fits) // the lists inside it are merges of their own
	}
	wanted := item.Fields
	if m.keys.areOfPorts() {
		wanted = without(wanted, manifest.Fields{"protocol": nil})
	}
	return slices.ContainsFunc(list, func(built manifest.Fields) bool { return fits(built) && holds(built, wanted) })
}

// namesakesInPatch also counts an item that puts back what another deletes.
func (m merge) namesakesInPatch(item provenance.Item) []provenance.Item {
	return slices.DeleteFunc(slices.Clone(m.Patch), func(other provenance.Item) bool {
		return m.keys.of(other.Fields) != m.keys.of(item.Fields)
	})
}

// holds reports whether a built value has all that is wanted. Directives and nulls ask for nothing.
func holds(built, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case manifest.Fields:
		for key, value := range wanted {
			if wanted["$patch"] == nil && !strings.HasPrefix(key, "$") && !holds(manifest.Get[any](built, key), value) {
				return false
			}
		}
		return true
	case []any:
		return !slices.ContainsFunc(wanted, func(item any) bool {
			return manifest.Get[any](item, "$patch") == nil &&
				!slices.ContainsFunc(manifest.Get[[]any](built), func(other any) bool { return holds(other, item) })
		})
	}
	return reflect.DeepEqual(built, wanted) || fmt.Sprint(built) == fmt.Sprint(wanted)
}

// explain words the fault of one item that has the first key.
func (m merge) explain(item provenance.Item, isInPatch bool) Finding {
	name, own := m.keys.of(item.Fields), m.twins(item, m.Before)
	if inPatch := m.twins(item, m.Patch); isInPatch && len(inPatch) > 1 {
		own = inPatch
	}
	isThere := slices.ContainsFunc(m.After, func(built manifest.Fields) bool { return m.keys.fit(item.Fields, built) })
	what := name + " was lost in the merge"
	if m.keys.areOfPorts() {
		what = "port " + what
	}
	if isInPatch && isThere {
		what = "the patch to " + name + " was ignored"
		if m.keys.areOfPorts() {
			what = "the patch to port " + written(item.Fields, m.keys[0]) + " was ignored"
		}
	}
	switch {
	case len(own) > 1 && isInPatch && len(m.twins(item, m.Patch)) == 1:
		return finding(item.Pos(), m.Path, "%s, as the items at %s and %s both have that %s; remove one of them",
			what, own[0].Pos(), own[1].Pos(), m.keys[0])
	case len(own) > 1:
		f := finding(item.Pos(), m.Path, "another item also has the %s %s, so a merge keeps only one and loses this; "+
			"make one item of the two", m.keys[0], name)
		// Of two variables, a container gets the last in any case.
		if last := own[len(own)-1].Fields; m.Path[len(m.Path)-1].Key == "env" && !reflect.DeepEqual(last, item.Fields) &&
			!strings.Contains(written(last, "value"), "$("+name+")") {
			f.Severity = diag.Warning
		}
		return f
	case m.keys.areOfPorts():
		return finding(m.Pos, m.Path, "%s; write the protocol of every port, in the base and in the patch", what)
	}
	return finding(m.Pos, m.Path, "%s; write %s in every item, in the base and in the patch", what,
		cmp.Or(strings.Join(m.keys[1:], " and "), m.keys[0]))
}
