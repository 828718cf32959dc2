package schema

import (
	"fmt"
	"slices"

	"kmt/internal/kinds"
)

// A listPlan is how one build treats the lists of one kind.
type listPlan struct {
	all lists
	// unmerged says why each of some lists is replaced, although the schema gives it a key.
	unmerged map[string]string
}

// planLists takes the merge out of each list in which some item has no key of its own, because kustomize would drop
// items or ignore the patch.
func (t *Tree) planLists(k Kind) listPlan {
	all, reasons := t.given.base.effectiveLists(k), map[string]string{}
	if t.given.MergeLists {
		t.addNamedLists(k, all)
	}
	definition, given := define(k.GVK, all), t.given.rules[k.GVK.GroupKind()].Lists
	for _, o := range slices.Concat(t.writtenFor(k.GVK), t.midway[k.GVK]) {
		eachMergedList(definition, o.Object, "", func(at string, keys []string, items []any) {
			list, listed := all[at]
			// The server refuses two items with one key only where the schema has that key.
			mayRepeat := list.Optional || k.byIdentity[at].Keys != nil || given[at].Keys != nil
			switch {
			case !listed || reasons[at] != "":
			case hasKeyless(items, keys):
				reasons[at] = fmt.Sprintf("an item at %s has no %s; give each item one", o.Pos, keyName(keys))
			case mayRepeat && sharesKey(items, keys):
				reasons[at] = fmt.Sprintf("two items at %s have the same %s; %s", o.Pos, keyName(keys), NoKeyAdvice)
			}
		})
	}
	for at, list := range all {
		if reasons[at] == "" && list.Optional && t.HasOpaqueInputs && (t.IsUnwatched || !t.given.MergeLists) {
			reasons[at] = fmt.Sprintf("an item from Helm, a plugin or a URL may have no %s; "+
				"if each has one, give --schema a file with: %s",
				keyName(list.Keys), ListRules(k.GVK, map[string][]string{at: list.Keys}))
		}
		if reasons[at] != "" {
			all[at] = kinds.List{Replace: true}
		}
	}
	return listPlan{all, reasons}
}

func keyName(keys []string) string { return append(slices.Clip(keys), "merge key")[0] }

// WhyReplaced returns why p does not merge a list that has a key in its schema, and what to do, or "".
func (p *Plan) WhyReplaced(gvk GVK, fields []string) string {
	reasons := p.lists[gvk].unmerged
	return reasons[pattern(reasons, fields)]
}

// rule returns what p says of the list that some fields lead to.
func (p *Plan) rule(gvk GVK, fields []string) (list kinds.List, found bool) {
	all := p.lists[gvk].all
	list, found = all[pattern(all, fields)]
	return list, found
}

// KeyUnderMergeLists returns the key by which MergeLists would merge a list if every item has it, or "".
// named is the one that it goes by if no schema shows any.
func (p *Plan) KeyUnderMergeLists(gvk GVK, fields []string, named string) string {
	k := p.kind(gvk)
	_, hasRule := p.rule(gvk, fields)
	list, isShown := k.byIdentity[pattern(k.byIdentity, fields)]
	if !isShown {
		list = kinds.List{Keys: []string{named}, Optional: true}
	}
	if hasRule || list.Optional && p.isBlind || p.base.isInPod(k.Kind, fields) {
		return ""
	}
	return list.Keys[0]
}

// Knows reports whether p has a schema or rules for a kind.
func (p *Plan) Knows(gvk GVK) bool { return p.kind(gvk).GVK == gvk }

// ListRule returns the key of a merged list, or "". Only a pod's lists move, and so stay as a Deployment's are.
func (p *Plan) ListRule(gvk GVK, fields []string) (key string, keepsOrder bool) {
	list, _ := p.rule(gvk, fields)
	if len(list.Keys) == 0 {
		return "", false
	}
	return list.Keys[0], fields[0] != "metadata" && !p.base.isInPod(p.kind(gvk).Kind, fields)
}
