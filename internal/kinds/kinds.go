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
	Namespace      = schema.GroupKind{Kind: "Namespace"}
	Pod            = schema.GroupKind{Kind: "Pod"}
	Job            = schema.GroupKind{Group: "batch", Kind: "Job"}
	CRD            = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// A Kind is what is known of one kind. Paths are slash-separated and pass through lists, as kustomize's do.
type Kind struct {
	ClusterScoped bool
	// PodTemplates lead to mappings of metadata and spec. The empty path is the object itself.
	PodTemplates []string
	// Restarts says that a change to the pod template replaces running pods.
	Restarts bool
	// References are the names of other objects that stand outside any pod spec.
	References []ReferenceRule
	// Immutable lists well-known fields that an update may not change.
	Immutable []string
}

// Lookup returns what is known of a kind.
func Lookup(kind schema.GroupKind) (Kind, bool) {
	known, ok := builtin[kind.String()]
	return known, ok
}

// Workloads returns the known kinds that make pods.
func Workloads() []schema.GroupKind {
	var workloads []schema.GroupKind
	for _, name := range slices.Sorted(maps.Keys(builtin)) {
		if len(builtin[name].PodTemplates) > 0 {
			workloads = append(workloads, schema.ParseGroupKind(name))
		}
	}
	return workloads
}
