package argocd

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/crd"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// isClusterScoped asks kmt's table, and then the CRDs in the repository. Argo CD asks the cluster, and like kmt takes a
// kind that is not known for a namespaced one.
func (s *side) isClusterScoped(o *manifest.Object) bool {
	kind := o.GroupVersionKind().GroupKind()
	if known, found := kinds.Lookup(kind); found || kinds.IsBuiltin(kind.Group) || kindOf(o) != "" {
		return known.ClusterScoped
	}
	is, _ := s.scopes.Get(kind, func() (bool, error) {
		return slices.ContainsFunc(s.mentions(kinds.CRD.Kind), func(f *file) bool { return f.definesGlobal(kind) }), nil
	})
	return is
}

// definesGlobal parses only what it must, as CRDs are large.
func (f *file) definesGlobal(kind schema.GroupKind) bool {
	if !strings.Contains(f.text.Text, kind.Group) {
		return false
	}
	for _, chunk := range f.chunks(kind.Group) {
		if !strings.Contains(chunk.Text, kind.Kind) || !clusterScope().MatchString(chunk.Text) {
			continue
		}
		docs, _ := chunk.Documents() // an app that needs it reports it
		for _, o := range manifest.Objects(docs) {
			if o.Is(kinds.CRD) && crd.Read(o).Kind == kind && crd.Read(o).ClusterScoped {
				return true
			}
		}
	}
	return false
}

var clusterScope = memo.Regexp(`scope"?: *["']?Cluster`)
