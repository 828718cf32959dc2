package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/manifest"
)

// A Table has what one run has learnt of custom kinds. For any other kind it answers from kmt's own, as nil does.
type Table map[schema.GroupKind]Kind

// Lookup returns what is known of a kind.
func (t Table) Lookup(kind schema.GroupKind) (Kind, bool) {
	if learnt, found := t[kind]; found {
		return learnt, true
	}
	return Lookup(kind)
}

// scoped takes the namespace from the targets that are learnt to have none.
func (t Table) scoped(refs []Reference) []Reference {
	for i, ref := range refs {
		if t[ref.Target.GroupKind()].ClusterScoped {
			refs[i].Target.Namespace = ""
		}
	}
	return refs
}

// PodSpecs is that of kmt's own table.
func PodSpecs(o *manifest.Object) []PodSpec { return Table(nil).PodSpecs(o) }
