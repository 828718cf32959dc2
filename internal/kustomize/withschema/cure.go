package withschema

import (
	"fmt"
	"path"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/listmerge"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

const noKey = "kmt sees no key to merge its items by, so " + schema.NoKeyAdvice

// A curing is the search for the least that makes one build keep what a patch has lost.
type curing struct {
	listCheck
	gvk    schema.GVK
	loss   listmerge.Loss
	fields []string
}

// cure takes a loss to a patch of k.
func (c listCheck) cure(gvk schema.GVK, k *kustfile.File, loss listmerge.Loss) string {
	search := curing{c, gvk, loss, loss.InPatch.Keys()}
	if c.plan == nil {
		return search.forStock(k)
	}
	return search.underSchema()
}

// toMerge words a way to merge the list. That does not save the lists inside it that have no key.
func (c curing) toMerge(how string) string {
	if c.loss.Key() != "" && c.loss.Keyless != nil {
		return fmt.Sprintf("write all of %s in the patch and, to merge the rest, %s", diag.Some(c.loss.Keyless, 2), how)
	}
	return "to merge it, " + how
}

func (c curing) forStock(k *kustfile.File) string {
	switch {
	case c.HasSchema(c.gvk) && c.schemaAfter(k) != nil:
		return "kustomize reads " + c.schemaAfter(k).Name + " only afterwards, so name that schema or Component in the base"
	case !c.canMerge():
		return noKey
	case c.HasSchema(c.gvk):
		return c.byRules("add a file with this to the sources of kmt schema merge")
	case c.isTabled():
		return c.toMerge("add --schema auto or, for stock kustomize, run: kmt schema merge " + c.Names.Clean(c.Dir) +
			" --component DIR")
	case c.namedKey() != "":
		// The CRD alone would not do if the list is untyped there, or the name is optional.
		return c.byRules("add --schema auto --merge-lists or, for stock kustomize, give kmt schema merge a file with")
	}
	return c.byRules("give --schema (or, for stock kustomize, kmt schema merge) a file with")
}

func (c curing) underSchema() string {
	key := c.plan.KeyUnderMergeLists(c.gvk, c.fields, c.namedKey())
	switch why := c.plan.WhyReplaced(c.gvk, c.fields); {
	case why != "":
		return "it is not merged because " + why
	case !c.set.MergeLists && c.loss.CouldMergeBy(key) &&
		c.holdsInAll(map[string]string{manifest.Pattern(c.fields...): key}):
		return c.toMerge("add --merge-lists")
	case !c.canMerge():
		return noKey
	case c.isTabled() && !c.plan.Knows(c.gvk):
		return c.toMerge("add --schema auto")
	}
	return c.byRules("give --schema a file with")
}

func (c curing) canMerge() bool {
	return c.loss.Key() != "" && schema.CanName(c.fields) && c.holdsInAll(c.loss.Keys)
}

// holdsInAll reports whether some keys tell the items apart in every object of the kind. A rule is for all of them,
// and a merge loses the items that it cannot tell apart.
func (c curing) holdsInAll(keys map[string]string) bool {
	holds, _ := c.verdicts.Get(fmt.Sprint(c.gvk, keys), func() (bool, error) {
		for _, r := range c.Resources.Resources() {
			if gvkOf(r) == c.gvk && listmerge.HasClash(r.YNode(), func(fields []string) string {
				return keys[manifest.Pattern(fields...)]
			}) {
				return false, nil
			}
		}
		return true, nil
	})
	return holds
}

func (c curing) isTabled() bool {
	known, _ := kinds.Lookup(c.gvk.GroupKind())
	return slices.Contains(known.Versions, c.gvk.Version) && schema.Merges(known, c.fields)
}

// namedKey returns the list's key if --merge-lists needs no CRD to find it and those of the lists inside, or "".
func (c curing) namedKey() string {
	for at, key := range c.loss.Keys {
		if key != listmerge.Name && key != listmerge.CoreKey(path.Base(at)) {
			return ""
		}
	}
	return c.loss.Key()
}

func (c curing) byRules(how string) string {
	keys := map[string][]string{}
	for at, key := range c.loss.Keys {
		keys[at] = []string{key}
	}
	return c.toMerge(how + ": " + schema.ListRules(c.gvk, keys))
}
