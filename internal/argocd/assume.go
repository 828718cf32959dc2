package argocd

import (
	"maps"
	"path"
	"slices"
	"strings"

	"kmt/internal/git"
	"kmt/internal/manifest"
)

// A use is a path that a source or a git generator takes from a repository.
type use struct{ url, path string }

// usesIn returns those of any app, whose strings may be templates.
func usesIn(o *manifest.Object) (uses []use) {
	refs, files := map[string]string{}, []string{}
	manifest.Walk(o.Object["spec"], nil, func(_ manifest.Path, value any) bool {
		get := func(key string) string { return manifest.Get[string](value, key) }
		if url := get("repoURL"); url != "" {
			refs["$"+get("ref")] = url
			for _, pattern := range []string{"path", "directories/path", "files/path"} {
				for _, name := range manifest.Find[string](value, nil, pattern) {
					uses = append(uses, use{url, name})
				}
			}
			for _, name := range manifest.Find[string](value, nil, "helm/valueFiles") {
				files = append(files, name)
			}
		}
		return true
	})
	for _, name := range files {
		if ref, rest, _ := strings.Cut(name, "/"); refs[ref] != "" {
			uses = append(uses, use{refs[ref], rest})
		}
	}
	return uses
}

// certainPart returns as much of a path as has no template or wildcard.
func certainPart(name string) string {
	if i := strings.IndexAny(name, "${<*?["); i >= 0 {
		name = path.Dir(name[:i] + "x")
	}
	return path.Join(".", path.Clean("/"+name))
}

// assumeRepository chooses, if git has no remote, the URL that most apps use with paths that exist. In a copy of one
// repository inside another, they start from the directory that the user has named.
func (d *discovery) assumeRepository(all candidates) {
	if len(d.checkout.Remotes()) > 0 {
		return
	}
	best := 0
	for _, root := range slices.Compact([]string{d.checkout.Top, d.checkout.Dir}) {
		votes, spelling := map[string]int{}, map[string]string{}
		for i, s := range d.sides {
			for _, o := range s.definitionsIn(all, i) {
				for id, url := range s.votesOf(o, root, votes) {
					spelling[id] = url
				}
			}
		}
		for _, id := range slices.Sorted(maps.Keys(votes)) {
			if votes[id] > best {
				best, d.root, d.assumed = votes[id], root, spelling[id]
			}
		}
	}
}

// definitionsIn returns the apps of a side as its holders render them or, failing that, as they are written.
func (s *side) definitionsIn(all candidates, side int) (objects []*manifest.Object) {
	for _, e := range sortedEntries(all) {
		if h := all[e][side]; h != nil {
			p := &pass{side: s, holder: h, knowledge: knowledge{settings: s.fromFiles}}
			p.top = p.topNode()
			p.hold(p.top)
			for _, def := range p.top.definitions() {
				objects = append(objects, def.Object)
			}
		}
	}
	return objects
}

// votesOf counts one app, and returns the URLs that it has voted for. A path that any repository has counts for little.
func (s *side) votesOf(o *manifest.Object, root string, votes map[string]int) map[string]string {
	const plain, weak = 1000, 1
	weights, urls := map[string]int{}, map[string]string{}
	for _, use := range usesIn(o) {
		id, name := git.Identity(use.url), certainPart(use.path)
		switch {
		case strings.Contains(use.url, "{{") || strings.HasPrefix(use.url, "oci://") || !s.index(s.tree, root).has(name):
			continue
		case name != ".":
			weights[id] = plain
		default:
			weights[id] = max(weights[id], weak)
		}
		urls[id] = use.url
	}
	for id, weight := range weights {
		votes[id] += weight
	}
	return urls
}
