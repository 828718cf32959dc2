package argocd

import (
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/kinds"
	"kmt/internal/mask"
	"kmt/internal/source"
)

// fetched returns another repository or an OCI artifact, if an earlier round has opened it.
func (s *side) fetched(url, rev, tagPrefix string) *revision {
	key, isArtifact := "source "+url+" "+tagPrefix+" "+rev, strings.HasPrefix(url, "oci://")
	if mask.HasToken(key) || strings.Contains(key, "{{") || url == "" {
		return &revision{unavailable: app.WhyNotFetched(url, isArtifact, nil)}
	}
	s.fetcher().Trust(url)
	if !s.opened.Has(key) {
		return &revision{unavailable: app.WhyNotFetched(url, isArtifact, nil), deferred: key}
	}
	checkout, err := s.checkOut(url, rev, tagPrefix)
	if err != nil {
		return &revision{unavailable: app.WhyNotFetched(url, isArtifact, err)}
	}
	return &revision{tree: s.disk, root: checkout.Dir, commit: checkout.Revision}
}

func (s *side) checkOut(url, rev, tagPrefix string) (source.Checkout, error) {
	if !strings.HasPrefix(url, "oci://") {
		r := source.Repository{URL: url, Ref: rev, Submodules: true, MayAbbreviate: true}
		if versions := strings.TrimPrefix(rev, tagPrefix); source.IsRange(versions) {
			r.Ref, r.TagPrefix, r.IsRange = versions, tagPrefix, true
		}
		return s.fetcher().Git(s.ctx, r)
	}
	a := source.Artifact{URL: url}
	switch {
	case strings.HasPrefix(rev, "sha256:"):
		a.Digest = rev
	case source.IsRange(rev):
		a.Range = rev
	default:
		a.Tag = rev
	}
	return s.fetcher().Artifact(s.ctx, a, true)
}

// await notes a revision that the app needs, and that is yet to be fetched.
func (n *node) await(r *revision) {
	if r != nil && r.deferred != "" {
		n.Deferred = append(n.Deferred, r.deferred)
	}
}

// buildCRDs builds the apps that may have CRDs, if a chart of their entry point asks about any.
func (p *pass) buildCRDs() {
	asks := func(n *node) bool {
		return slices.ContainsFunc(n.Charts, func(c app.Chart) bool { return c.AsksForAPIs })
	}
	if !slices.ContainsFunc(p.nodes, asks) {
		return
	}
	hasCRDs := map[string]bool{}
	for _, path := range p.Search.Files(p.tree, kinds.CRD.Kind) {
		hasCRDs[path] = true
	}
	p.renderAll(slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool {
		return !n.isCostly() && !slices.ContainsFunc(n.Reads, func(path string) bool { return hasCRDs[path] })
	}))
}
