// Package schema learns custom kinds from CRDs and OpenAPI documents, and teaches
// them to kustomize as one swagger document and one transformer configuration.
package schema

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A GVK names one version of a kind.
type GVK = k8s.GroupVersionKind

// A Set is what some inputs say of custom kinds. Once filled, builds may share it.
type Set struct {
	// Auto adds, to each build, the CRDs found in it.
	Auto bool
	// NoSelectors keeps labels out of every custom kind's selector.
	NoSelectors bool
	// MergeLists merges each list whose items have an identity, though no schema says so.
	MergeLists bool
	// Warnings say which inputs gave way to others.
	Warnings []diag.Diagnostic

	base   *Base
	shapes map[GVK]Kind
	rules  map[k8s.GroupKind]Kind // from users' KindRules
	known  map[k8s.GroupKind]bool // taken from kmt's own table, with or without a shape
	config Config
	crds   []*manifest.Object
}

// A Kind is the rules for one version of a kind.
type Kind struct {
	GVK GVK
	kinds.Kind
	source     diag.Position // where the rules came from
	definition string        // the name that the input gave it
	// generated rules were written by kmt, and have already been through its table.
	generated bool
	// byIdentity are the lists that merge under MergeLists. Set.kinds keeps only those that would not without it.
	byIdentity lists
}

// New returns a Set that adds nothing to base.
func New(base *Base) *Set {
	return &Set{base: base, shapes: map[GVK]Kind{}, rules: map[k8s.GroupKind]Kind{}, known: map[k8s.GroupKind]bool{}}
}

// CRDs returns the CustomResourceDefinitions among the inputs, in order. A nil Set has none.
func (s *Set) CRDs() []*manifest.Object {
	if s == nil {
		return nil
	}
	return s.crds
}

// AddKnown adds those of the given kinds that kmt's own table describes, and reports whether there were any.
func (s *Set) AddKnown(wanted ...k8s.GroupKind) (found bool) {
	for _, kind := range wanted {
		if _, known := kinds.Lookup(kind); known && !isBuiltin(kind.Group) {
			s.known[kind], found = true, true
		}
	}
	return found
}

// Automatic returns a copy of s that has all that --schema auto adds.
func (s *Set) Automatic() *Set {
	auto := s.with(New(s.base))
	auto.Auto, auto.known = true, map[k8s.GroupKind]bool{}
	auto.AddKnown(kinds.Custom()...)
	return auto
}

func isBuiltin(group string) bool {
	return kinds.IsBuiltin(group) || group == "kustomize.config.k8s.io"
}

func (s *Set) addShape(k Kind) {
	if earlier, taken := s.shapes[k.GVK]; taken && !isBuiltin(k.GVK.Group) {
		s.overrides(k, earlier)
	}
	s.shapes[k.GVK] = k
}

func (s *Set) overrides(later, earlier Kind) {
	if later.source != earlier.source {
		s.Warnings = append(s.Warnings, later.source.Warningf(diag.Schema,
			"%s is defined twice; this definition wins over %s", later.GVK.GroupKind(), earlier.source))
	}
}

// with returns s added to by other. Unlike a later input, other takes nothing away.
func (s *Set) with(other *Set) *Set {
	both := *s
	both.shapes, both.rules = maps.Clone(s.shapes), maps.Clone(s.rules)
	maps.Copy(both.rules, other.rules)
	for gvk, k := range other.shapes {
		k.Kind = refine(s.shapes[gvk].Kind, k.Kind)
		if k.byIdentity == nil {
			k.byIdentity = s.shapes[gvk].byIdentity
		}
		both.shapes[gvk] = k
	}
	return &both
}

// kinds returns the final rules of every kind, in order: its shape, refined by kmt's table and then by the user's.
func (s *Set) kinds() []Kind {
	all := maps.Clone(s.shapes)
	register := func(kind k8s.GroupKind, versions []string, source diag.Position) {
		for _, version := range versions {
			if gvk := kind.WithVersion(version); all[gvk].source.File == "" {
				all[gvk] = Kind{GVK: gvk, source: source}
			}
		}
	}
	for kind, rules := range s.rules {
		register(kind, rules.Versions, rules.source)
	}
	for kind := range s.known {
		known, _ := kinds.Lookup(kind)
		register(kind, known.Versions, diag.Position{File: "kmt's table"})
	}
	var final []Kind
	for gvk, k := range all {
		if !isBuiltin(gvk.Group) {
			if known, ok := kinds.Lookup(gvk.GroupKind()); ok && !k.generated {
				k.Kind = refine(k.Kind, known)
			}
			if rules := s.rules[gvk.GroupKind()]; rules.Versions == nil || slices.Contains(rules.Versions, gvk.Version) {
				k.Kind = refine(k.Kind, rules.Kind)
			}
			k.NoSelectors = k.NoSelectors || s.NoSelectors
			k.byIdentity = s.base.unlisted(k)
			if s.MergeLists {
				k.Kind = refine(k.Kind, kinds.Kind{Lists: k.byIdentity})
			}
		}
		final = append(final, k)
	}
	slices.SortFunc(final, func(a, b Kind) int { return compareGVKs(a.GVK, b.GVK) })
	return final
}

func compareGVKs(a, b GVK) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Version, b.Version))
}

// refine adds more to k. Selectors and replicas replace k's, and any field given as [] clears k's.
// Its exceptions hold for k's references and images too.
func refine(k, more kinds.Kind) kinds.Kind {
	k.ClusterScoped = k.ClusterScoped || more.ClusterScoped
	k.NoSelectors = k.NoSelectors || more.NoSelectors
	k.OptionalTemplate = more.OptionalTemplate || k.OptionalTemplate && more.PodTemplates == nil
	k.PodTemplates, k.PodSpecs = union(k.PodTemplates, more.PodTemplates), union(k.PodSpecs, more.PodSpecs)
	k.PodMetadata, k.Containers = union(k.PodMetadata, more.PodMetadata), union(k.Containers, more.Containers)
	k.Except, k.Strip = union(k.Except, more.Except), union(k.Strip, more.Strip)
	k.Images = union(outside(k.Images, more.Except), more.Images)
	k.References = withReferences(k.References, more)
	k.JobSelectors = union(k.JobSelectors, more.JobSelectors)
	if more.Selectors != nil {
		k.Selectors = more.Selectors
	}
	if more.Replicas != nil {
		k.Replicas = more.Replicas
	}
	all := lists{}
	maps.Copy(all, k.Lists)
	maps.Copy(all, more.Lists)
	if len(all) > 0 {
		k.Lists = all
	} else {
		k.Lists = nil
	}
	return k
}

func union[T any](some, more []T) []T {
	if more != nil && len(more) == 0 {
		return more
	}
	some = slices.Clip(some)
	for _, item := range more {
		if !slices.ContainsFunc(some, func(other T) bool { return reflect.DeepEqual(item, other) }) {
			some = append(some, item)
		}
	}
	return some
}
