package check

import (
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// misplacedNamespace finds a cluster-scoped object to which a kustomization gave its namespace.
func misplacedNamespace(o *checkedObject) {
	kind, _ := kinds.Lookup(o.GroupVersionKind().GroupKind())
	if o.definition != nil {
		kind.ClusterScoped = o.definition.ClusterScoped
	}
	at := manifest.Keys("metadata", "namespace")
	if !kind.ClusterScoped || o.GetNamespace() == "" || !o.Locate(at).Shared {
		return
	}
	o.report(at, "%s is cluster-scoped, but kustomize does not know that and gave it a namespace; "+
		"add a schema for the kind (see kmt schema merge)", o.GetKind())
}
