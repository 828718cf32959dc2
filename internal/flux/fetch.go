package flux

import (
	"cmp"
	"strings"

	"kmt/internal/app"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	remote "kmt/internal/source"
)

// fetched returns another repository or an OCI artifact, if an earlier round has opened it.
func (p *pass) fetched(id manifest.ID, def *object) source {
	url, key, isArtifact := def.text("url"), "source "+id.Qualified(), id.Kind == ociRepository
	switch {
	case url == "" || isUnknown(def, "url", "ref"):
		return source{unavailable: app.WhyNotFetched(url, isArtifact, nil)}
	case !p.opened.Has(key):
		return source{unavailable: app.WhyNotFetched(url, isArtifact, nil), deferred: []string{key}}
	}
	var checkout remote.Checkout
	var err error
	if isArtifact {
		checkout, err = p.fetcher().Artifact(p.ctx, artifactOf(def), false)
	} else {
		checkout, err = p.fetcher().Git(p.ctx, repositoryOf(def))
	}
	if err != nil {
		return source{unavailable: app.WhyNotFetched(url, isArtifact, err)}
	}
	s := p.checkedOut(def, p.disk, checkout.Dir, checkout.Revision)
	s.revision = checkout.Revision
	return s
}

// isUnknown reports whether some fields of a spec have a variable that is unresolved or secret.
func isUnknown(def *object, keys ...string) (is bool) {
	for _, key := range keys {
		mask.EachText(def.spec(key), func(text string) { is = is || mask.HasToken(text) || strings.Contains(text, "${") })
	}
	return is
}

// repositoryOf takes a GitRepository, of whose ref the first field in this order counts.
func repositoryOf(def *object) remote.Repository {
	r := remote.Repository{URL: def.text("url"), Submodules: def.spec("recurseSubmodules") == true}
	switch ref := func(key string) string { return def.text("ref", key) }; {
	case ref("commit") != "":
		r.Ref = ref("commit")
	case ref("name") != "":
		r.Ref = ref("name")
	case ref("semver") != "":
		r.Ref, r.IsRange = ref("semver"), true
	case ref("tag") != "":
		r.Ref = "refs/tags/" + ref("tag")
	default:
		r.Ref = "refs/heads/" + cmp.Or(ref("branch"), "master")
	}
	return r
}

// artifactOf takes an OCIRepository.
func artifactOf(def *object) remote.Artifact {
	return remote.Artifact{
		URL: def.text("url"), Digest: def.text("ref", "digest"), Range: def.text("ref", "semver"),
		Tag: def.text("ref", "tag"), Filter: def.text("ref", "semverFilter"),
		MediaType: def.text("layerSelector", "mediaType"), Insecure: def.spec("insecure") == true,
	}
}

// trustSources tells the guard of each source that a cluster has, but for this repository.
func (p *pass) trustSources() {
	for id, o := range p.objects {
		if url := o.text("url"); id.Group == sourceGroup && url != "" && (id.Kind != gitRepository || !p.isOwnURL(url)) {
			p.fetcher().Trust(url)
		}
	}
}
