package schema

import (
	"maps"
	"path"
	"slices"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/listmerge"
	"kmt/internal/manifest"
)

// identity returns how the list in a field would merge if its items have one: Kubernetes' own key for such a list,
// a name, or the one string that each must have.
func (l *learner) identity(field string, item *schemaNode) (_ kinds.List, found bool) {
	core := listmerge.CoreKey(field)
	required := slices.DeleteFunc(slices.Clone(item.required), func(name string) bool {
		property := l.property(item, name)
		return property.Type != "string" || property.isEnum || !listmerge.CanBeKey(name)
	})
	var key string
	switch {
	case item.has(core):
		key = core
	case listmerge.HoldsReferences(field, item.has):
	case l.property(item, listmerge.Name).Type == "string":
		key = listmerge.Name
	case len(required) == 1:
		key = required[0]
	}
	isCertain := slices.Contains(item.required, key) || l.property(item, key).blank
	return kinds.List{Keys: []string{key}, Optional: !isCertain}, key != ""
}

// unlisted returns those of k.byIdentity that k's final rules say nothing of.
func (b *Base) unlisted(k Kind) lists {
	some := maps.Clone(k.byIdentity)
	if len(some) > 0 {
		for at := range b.listsOf(k.Kind) {
			delete(some, at)
		}
	}
	return some
}

// addNamedLists adds each list that a patch has and that all does not, if its items have names. Where a CRD is untyped
// or absent, only the objects can show that.
func (t *Tree) addNamedLists(k Kind, all lists) {
	for _, patch := range t.patches {
		if !patch.mayReach(k.GVK) {
			continue
		}
		manifest.Walk(patch.Object.Object, nil, func(at manifest.Path, value any) bool {
			items := manifest.Get[[]any](value)
			if len(items) == 0 || at[len(at)-1].InList {
				return true
			}
			keys := at.Keys()
			name, field := manifest.Pattern(keys...), keys[len(keys)-1]
			if pattern(all, keys) != "" || !CanName(keys) || t.given.base.isInPod(k.Kind, keys) {
				return true
			}
			has := func(key string) bool {
				return slices.ContainsFunc(items, func(item any) bool { return manifest.Get[any](item, key) != nil })
			}
			if core := listmerge.CoreKey(field); has(core) {
				all[name] = kinds.List{Keys: []string{core}, Optional: true}
			} else if has(listmerge.Name) && !listmerge.HoldsReferences(field, has) {
				all[name] = kinds.List{Keys: []string{listmerge.Name}, Optional: true}
			}
			return true
		})
	}
}

// Merges reports whether a kind's own rules merge the list that some keys lead to.
func Merges(k kinds.Kind, keys []string) bool {
	if list, found := k.Lists[pattern(k.Lists, keys)]; found {
		return !list.Replace
	}
	at := manifest.Pattern(keys...)
	return (within(at, k.PodTemplates...) || slices.Contains(k.PodSpecs, path.Dir(at)) ||
		slices.Contains(k.Containers, path.Dir(at))) && listmerge.CoreKey(path.Base(at)) != "" && !within(at, k.Except...)
}

// CanName reports whether a path of a schema or of KindRules can name the field that some keys lead to.
func CanName(keys []string) bool {
	return kinds.IsPath(manifest.Pattern(keys...)) && !slices.ContainsFunc(keys, func(key string) bool {
		return key == anyKey || strings.Contains(key, `\`)
	})
}

// isInPod reports whether some keys lead to a field that is Kubernetes' own, in one of k's pods or containers.
func (b *Base) isInPod(k kinds.Kind, keys []string) bool {
	isIn := func(roots []string, definition string) bool {
		return slices.ContainsFunc(roots, func(root string) bool {
			steps := manifest.PatternKeys(root)
			return len(keys) > len(steps) && slices.EqualFunc(steps, keys[:len(steps)], fits) &&
				(definition == "" || b.definitions[definition].has(keys[len(steps)]))
		})
	}
	return (isIn(k.PodTemplates, "") || isIn(k.PodSpecs, podSpecName) || isIn(k.Containers, containerName)) &&
		!within(manifest.Pattern(keys...), k.Except...)
}

func fits(step, key string) bool { return step == key || step == anyKey }

// pattern returns the path in some that stands for the list that keys lead to, or "".
func pattern[T any](some map[string]T, keys []string) string {
	exact := manifest.Pattern(keys...)
	if _, found := some[exact]; found {
		return exact
	}
	var found string
	for at := range some {
		if strings.Contains(at, anyKey) && at > found && slices.EqualFunc(manifest.PatternKeys(at), keys, fits) {
			found = at
		}
	}
	return found
}
