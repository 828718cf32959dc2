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
	// Flux applies such an object as if it had none, and targetNamespace leaves no way to avoid it.
	isFlux := o.in.app != nil && o.in.app.IsDefined()
	if !kind.ClusterScoped || isFlux || o.GetNamespace() == "" || !o.Locate(at).Shared {
		return
	}
	o.report(at, "%s is cluster-scoped, but kustomize does not know that and gave it a namespace; "+
		"add a schema for the kind (see kmt schema merge)", o.GetKind())
}
