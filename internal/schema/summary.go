package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diag"
)

// Summary returns lines that say what was learnt of each kind. Without a Component, only lists and scope take effect.
func (s *Set) Summary(component bool) []string {
	type section struct {
		Kind
		versions, facts []string
	}
	var sections []section
	var builtin int
	for _, k := range s.kinds() {
		if isBuiltin(k.GVK.Group) {
			builtin++
			continue
		}
		facts := k.schemaFacts(s.MergeLists)
		if component {
			facts = append(facts, k.configFacts()...)
		}
		n := len(sections) - 1
		if n >= 0 && sections[n].GVK.GroupKind() == k.GVK.GroupKind() && slices.Equal(sections[n].facts, facts) {
			sections[n].versions = append(sections[n].versions, k.GVK.Version)
		} else {
			sections = append(sections, section{Kind: k, versions: []string{k.GVK.Version}, facts: facts})
		}
	}
	var lines []string
	for _, section := range sections {
		heading := fmt.Sprintf("%s (%s)", section.GVK.GroupKind(), strings.Join(section.versions, ", "))
		if len(section.facts) == 0 {
			heading += ": no pod template or mergeable list found"
		}
		lines = append(append(lines, heading), section.facts...)
	}
	if builtin > 0 {
		lines = append(lines, fmt.Sprintf("Built-in kinds in the input, left unchanged: %d", builtin))
	}
	return lines
}

// Labelled returns the kinds whose selectors take labels.
func (s *Set) Labelled() []string {
	var names []string
	for _, k := range s.kinds() {
		if len(k.Selectors) > 0 && !k.NoSelectors {
			names = append(names, k.GVK.GroupKind().String())
		}
	}
	return slices.Compact(names)
}

// fact returns a line about some paths, or none if there are none.
func fact(format string, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	text := dotted(diag.Some(paths, 3))
	return []string{"  " + fmt.Sprintf(format, text)}
}

func (k Kind) schemaFacts(mergesLists bool) []string {
	var scope, merged, optional, identified []string
	if k.ClusterScoped {
		scope = []string{"  cluster-scoped"}
	}
	for _, at := range slices.Sorted(maps.Keys(k.Lists)) {
		switch list := k.Lists[at]; {
		case list.Replace || within(at, optional...):
		case list.Optional:
			optional = append(optional, at)
		case k.byIdentity[at].Keys != nil:
			identified = append(identified, at)
		case !within(at, k.PodTemplates...):
			merged = append(merged, at)
		}
	}
	return slices.Concat(scope,
		fact("pod template: %s", k.PodTemplates), fact("pod fields: %s", k.PodSpecs), fact("containers: %s", k.Containers),
		fact("merged lists: %s", merged), k.identityFacts(mergesLists, identified),
		fact("left out: merging %s; an item may lack its key, and stock kustomize would lose it (--schema merges where all "+
			"have one)", optional))
}

// identityFacts names in full the lists that MergeLists has merged, or else says that it would.
func (k Kind) identityFacts(mergesLists bool, merged []string) (lines []string) {
	if !mergesLists {
		return fact("replaced, unless you add --merge-lists: %s", outermost(slices.DeleteFunc(
			slices.Sorted(maps.Keys(k.byIdentity)), func(at string) bool { return k.byIdentity[at].Optional })))
	}
	byKey, outer := map[string][]string{}, outermost(merged)
	for _, at := range outer {
		byKey[k.Lists[at].Keys[0]] = append(byKey[k.Lists[at].Keys[0]], dotted(at))
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		lines = append(lines, fmt.Sprintf("  merged by %s: %s", key, strings.Join(byKey[key], ", ")))
	}
	inner := slices.DeleteFunc(merged, func(at string) bool { return slices.Contains(outer, at) })
	lines = append(lines, fact("merged inside those: %s", inner)...)
	return lines
}

// outermost returns those of some sorted paths that lie within no other.
func outermost(paths []string) (outer []string) {
	for _, at := range paths {
		if !within(at, outer...) {
			outer = append(outer, at)
		}
	}
	return outer
}

func (k Kind) configFacts() []string {
	var followed, qualified, selectors, unlabelled, conditional []string
	for _, group := range k.References {
		if group.Qualified && !group.Stock {
			qualified = append(qualified, group.Paths...)
		} else {
			followed = append(followed, group.Paths...)
		}
	}
	selectors = k.Selectors
	if k.NoSelectors {
		selectors, unlabelled = nil, selectors
	} else if k.OptionalTemplate {
		selectors, conditional = nil, selectors
	}
	unreachable := slices.DeleteFunc(slices.Concat(k.PodTemplates, k.PodSpecs, k.Containers), func(at string) bool {
		return !hasWildcard(at)
	})
	return slices.Concat(
		fact("selector: %s", selectors), fact("selector: %s, where the object has one", conditional),
		fact("pod labels: %s", k.PodMetadata), fact("replicas: %s", k.Replicas), fact("images: %s", k.Images),
		fact("references: %s", followed),
		fact("left out: labels in %s (--no-selectors)", unlabelled),
		fact("left out: renaming %s; stock kustomize ignores the kind and namespace beside a name (--schema uses them)",
			qualified),
		fact("left out: labels and references in %s; kustomize cannot name every key of a mapping", unreachable),
		fact("not fixed: stock kustomize adds %s when labels include selectors (--schema removes it)", k.Strip))
}
