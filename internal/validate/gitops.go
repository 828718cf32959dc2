package validate

import (
	"cmp"
	"reflect"

	"kmt/internal/argocd/api"
	"kmt/internal/manifest"
)

// GitOps checks an object of Flux or Argo CD for unknown fields and wrong types. For any other, known is false.
func GitOps(o *manifest.Object) (faults []Fault, known bool) {
	t := cmp.Or(fluxType(o), argoCDType(o))
	if t == nil {
		return nil, false
	}
	n := root(o)
	builtins().conform(n, t, false)
	checkMetadata(n, nameFormat(o.ID().GroupKind(), LatestMinor))
	return tidy(n.faults), true
}

// argoCDType returns the type of an Application or an ApplicationSet, or nil.
func argoCDType(o *manifest.Object) reflect.Type {
	switch {
	case o.GetAPIVersion() != api.APIVersion:
	case o.Is(api.ApplicationKind):
		return reflect.TypeFor[api.Application]()
	case o.Is(api.SetKind):
		return reflect.TypeFor[api.ApplicationSet]()
	}
	return nil
}
