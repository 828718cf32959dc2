// Package kinds holds what kmt knows of each kind of object: its scope, its pods and its references.
package kinds

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kinds that other packages ask for by name.
var (
	ConfigMap      = schema.GroupKind{Kind: "ConfigMap"}
	Secret         = schema.GroupKind{Kind: "Secret"}
	Service        = schema.GroupKind{Kind: "Service"}
	ServiceAccount = schema.GroupKind{Kind: "ServiceAccount"}
	Claim          = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Volume         = schema.GroupKind{Kind: "PersistentVolume"}
	Namespace      = schema.GroupKind{Kind: "Namespace"}
	Pod            = schema.GroupKind{Kind: "Pod"}
	Job            = schema.GroupKind{Group: "batch", Kind: "Job"}
	CRD            = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// A Kind is what is known of one kind. Paths are slash-separated and pass through lists, as kustomize's do.
// The JSON names are a stored format: users write them, and generated schemas hold them.
type Kind struct {
	// Versions are the API versions that the rest holds for. Built-in kinds leave it empty.
	Versions      []string `json:"versions,omitzero"`
	ClusterScoped bool     `json:"clusterScoped,omitzero"`

	// PodTemplates lead to mappings of metadata and spec. The empty path is the object itself.
	PodTemplates []string `json:"podTemplates,omitzero"`
	// OptionalTemplate says that an object may have neither template nor selector, and must gain none.
	OptionalTemplate bool `json:"optionalTemplate,omitzero"`
	// PodSpecs lead to mappings that hold some fields of a pod spec among others.
	PodSpecs []string `json:"podSpecs,omitzero"`
	// PodMetadata lead to labels and annotations for pods, outside any template.
	PodMetadata []string `json:"podMetadata,omitzero"`
	// Containers lead to containers outside any pod spec.
	Containers []string `json:"containers,omitzero"`
	// Except are fields in any of those that differ from a pod's field of the same name.
	Except []string `json:"except,omitzero"`

	// Selectors pick the object's own pods. JobSelectors do too, but are never created.
	Selectors    []string `json:"selectors,omitzero"`
	JobSelectors []string `json:"jobSelectors,omitzero"`
	// NoSelectors keeps labels out of both.
	NoSelectors bool     `json:"noSelectors,omitzero"`
	Replicas    []string `json:"replicas,omitzero"`
	// Images are image names outside any container.
	Images []string `json:"images,omitzero"`
	// Lists says how a patch treats each list. In these paths, * stands for any key of a mapping.
	Lists map[string]List `json:"lists,omitzero"`
	// References are the names of other objects that are outside any pod spec.
	References []ReferenceGroup `json:"references,omitzero"`
	// Strip lists fields that the kind does not have, and that kustomize adds by mistake.
	Strip []string `json:"strip,omitzero"`

	// Restarts says that a change to the pod template replaces running pods.
	Restarts bool `json:"restarts,omitzero"`
	// RestartsOn are further fields from which an operator makes its pods.
	RestartsOn []string `json:"restartsOn,omitzero"`
	// Immutable lists well-known fields that an update may not change.
	Immutable []string `json:"immutable,omitzero"`
}

// A List says how a strategic-merge patch treats a list. Without keys, it is merged as a set of scalars.
type List struct {
	Keys []string `json:"keys,omitzero"`
	// Optional says that a valid item may lack the keys. kustomize loses such items when it merges.
	Optional bool `json:"optional,omitzero"`
	Replace  bool `json:"replace,omitzero"`
}

// Preload does the work that the first questions would wait for.
func Preload() {
	custom()
	Types()
}

// Lookup returns what is known of a kind.
func Lookup(kind schema.GroupKind) (Kind, bool) {
	table := builtin
	if !IsBuiltin(kind.Group) {
		table = custom()
	}
	known, ok := table[kind.String()]
	return known, ok
}

// IsBuiltin reports whether an API group is part of Kubernetes itself.
func IsBuiltin(group string) bool {
	return groups[group] != nil || group == CRD.Group || group == "apiregistration.k8s.io"
}

// Builtin returns the built-in kinds of which something is known.
func Builtin() []schema.GroupKind { return names(builtin) }

// Custom returns the kinds that schemas/kinds describes.
func Custom() []schema.GroupKind { return names(custom()) }

// Workloads returns the built-in kinds that make pods.
func Workloads() []schema.GroupKind {
	return slices.DeleteFunc(Builtin(), func(kind schema.GroupKind) bool {
		return len(builtin[kind.String()].PodTemplates) == 0
	})
}

func names(table map[string]Kind) []schema.GroupKind {
	var kinds []schema.GroupKind
	for _, name := range slices.Sorted(maps.Keys(table)) {
		kinds = append(kinds, schema.ParseGroupKind(name))
	}
	return kinds
}
