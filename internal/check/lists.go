package check

import (
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"kmt/internal/build"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// replacedLists finds lists of a custom resource that a patch replaced, though their items have a key to be merged by. d may be nil.
func (s *subject) replacedLists(d *definition) {
	gvk := s.GroupVersionKind()
	kind, _ := kinds.Lookup(gvk.GroupKind())
	s.reportLosses(ListReplaced, "kustomize merges the lists of a custom kind only with a schema (see kmt schema merge)", func(m merge) string {
		keys := kind.Lists[pattern(m.path)].Keys
		if keys == nil && d != nil {
			keys = d.listKeys(gvk.Version, m.path)
		}
		if keys != nil {
			return keys[0]
		}
		for _, pod := range kinds.PodSpecs(s.Object) {
			if pod.Path.Covers(m.path) {
				return mergeKey(s, "Pod", append(manifest.Keys("spec"), m.path[len(pod.Path):]...))
			}
		}
		if m.name() == "containers" || m.name() == "initContainers" {
			return "name"
		}
		return ""
	})
}

// lostMerges finds lists of a built-in kind that were replaced because an openapi field displaced kustomize's own schema.
func (s *subject) lostMerges() {
	if i := slices.IndexFunc(s.kustomizations, func(k *build.Kustomization) bool { return k.OpenAPI["path"] != "" }); i >= 0 {
		why := fmt.Sprintf("the openapi field at %s displaces the built-in schema; give it the output of kmt schema merge", s.kustomizations[i].Pos(manifest.Keys("openapi")))
		s.reportLosses(MergeLost, why, func(m merge) string { return mergeKey(s, "", m.path) })
	}
}

func pattern(path manifest.Path) string {
	var keys []string
	for _, step := range path {
		if !step.InList {
			keys = append(keys, step.Key)
		}
	}
	return strings.Join(keys, "/")
}

// mergeKey returns the key by which Kubernetes merges the list at path, in s's own kind or else in a core one.
func mergeKey(s *subject, coreKind string, path manifest.Path) string {
	gvk := s.GroupVersionKind()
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

// reportLosses reports each outermost list that has lost something to a patch. keyOf gives "" for a list that is meant to be replaced.
func (s *subject) reportLosses(rule Rule, why string, keyOf func(merge) string) {
	var reported []manifest.Path
	for _, m := range s.merges() {
		if slices.ContainsFunc(reported, func(outer manifest.Path) bool { return outer.Covers(m.path) }) || len(m.built) != len(m.patch().items) {
			continue
		}
		if lost := m.losses(keyOf(m)); lost != nil {
			reported = append(reported, m.path)
			s.reportAt(m.patch().pos, rule, m.path, "the patch replaced this list, and lost %s: %s", some(lost), why)
		}
	}
}

// losses names the items, and the fields of items, that an earlier layer has and the built list does not.
func (m merge) losses(key string) []string {
	var lost []string
	for _, earlier := range m.earlier() {
		for _, item := range earlier.items {
			name := scalar(item, key)
			if key == "" || name == "" {
				continue
			}
			// The patch's own text is compared, because a later transformer may rename what is built.
			i := slices.IndexFunc(m.patch().items, func(other *yaml.Node) bool { return scalar(other, key) == name })
			if i < 0 && !slices.ContainsFunc(m.built, func(built any) bool { return fmt.Sprint(manifest.Get[any](built, key)) == name }) {
				lost = append(lost, name)
			}
			for j := 0; i >= 0 && j < len(item.Content); j += 2 {
				field := item.Content[j].Value
				if written, _ := entry(m.patch().items[i], field); written == nil && item.Content[j+1].Tag != "!!null" && field != "<<" && !m.has(key, name, field) {
					lost = append(lost, name+"."+field)
				}
			}
		}
	}
	slices.Sort(lost)
	return slices.Compact(lost)
}

func (m merge) has(key, name, field string) bool {
	return slices.ContainsFunc(m.built, func(built any) bool {
		return fmt.Sprint(manifest.Get[any](built, key)) == name && manifest.Get[any](built, field) != nil
	})
}

func some(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
