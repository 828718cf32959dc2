package check

import (
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// misplacedNamespace finds a cluster-scoped object to which a kustomization gave its namespace. d may be nil.
func (s *subject) misplacedNamespace(d *definition) {
	kind, _ := kinds.Lookup(s.GroupVersionKind().GroupKind())
	if d != nil {
		kind.ClusterScoped = manifest.Get[string](d.crd.Object, "spec", "scope") == "Cluster"
	}
	at := manifest.Keys("metadata", "namespace")
	if !kind.ClusterScoped || s.GetNamespace() == "" || !s.locate(at).shared {
		return
	}
	s.report(ClusterScoped, at, "%s is cluster-scoped, but kustomize does not know that and gave it a namespace; "+
		"add a schema for the kind (see kmt schema merge)", s.GetKind())
}
