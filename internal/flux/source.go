package flux

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/repo"
)

// A source is what a sourceRef leads to. It has an artifact, or else says why not.
type source struct {
	artifact    *artifact
	unavailable string // why kmt cannot have it
	fault       *fault // why Flux could not
	isMissing   bool
	// leads are what one that is unavailable takes from sources that are not.
	leads []lead
	// err is a mistake in .kmt.yaml.
	err error

	pin string
	// revision is the commit or the digest of one that has been fetched. deferred has the keys of those yet to be.
	revision string
	deferred []string
	// branch is set if the source is this repository, at another branch than the one that the cluster syncs.
	branch      string
	isSuspended bool
	// uses are the objects that define it. standIns are those of them that a directory of .kmt.yaml stands in for.
	uses, standIns []*object
}

// source resolves a reference. It is for one goroutine.
func (p *pass) source(id manifest.ID) source {
	if s, isKnown := p.sources[id]; isKnown {
		return s
	}
	p.sources[id] = source{unavailable: "its sources include each other"}
	def := p.lookup(id)
	s := p.resolve(id, def)
	if def != nil {
		s.uses, s.isSuspended = append(slices.Clip(s.uses), def), s.isSuspended || def.spec("suspend") == true
	}
	p.sources[id] = s
	return s
}

func (p *pass) resolve(id manifest.ID, def *object) source {
	url := ""
	if def != nil {
		url = def.text("url")
	}
	if key, dir := p.tree.Source(p.trusted, url, id.String(), id.Qualified()); dir != "" {
		if !p.tree.FS().IsDir(dir) {
			return source{err: p.trusted.Errorf(manifest.Keys("sources", key), "%s is not a directory", p.checkout.Show(dir))}
		}
		s := p.checkedOut(def, p.tree, dir, "")
		s.standIns = append(s.standIns, def)
		return s
	}
	switch {
	case id.Kind == externalArtifact:
		return p.generated(id, def != nil)
	case p.isOwn(id, def):
		return p.own(def)
	case def == nil:
		return source{isMissing: true}
	case id.Kind == gitRepository:
		s := p.fetched(id, def)
		for _, include := range manifest.Find[manifest.Fields](def.spec(), nil, "include") {
			from := reference{Kind: gitRepository, Name: manifest.Get[string](include, "repository", "name")}
			s.leads = append(s.leads, p.leadsIn(from.in(id.Namespace), []string{manifest.Get[string](include, "fromPath")})...)
		}
		return s
	case id.Kind == ociRepository:
		return p.fetched(id, def)
	}
	return source{unavailable: "its source is a " + id.Kind + app.CopyCure}
}

// isOwn reports whether a source is this repository, and notes where that is only assumed.
func (p *pass) isOwn(id manifest.ID, def *object) bool {
	e := p.entry
	isEntrys := e.isOwn && id == e.source
	switch {
	case def != nil && id.Kind == gitRepository && (isEntrys || p.isOwnURL(def.text("url"))):
		return true
	case !isEntrys && id != p.assumed && (def != nil || !isSystem(id)):
		return false
	}
	why := "it is not defined here"
	if def != nil && isEntrys {
		why = "the entry point's path is here"
	} else if def != nil {
		why = "there is no git remote to compare it with"
	}
	what := "this repository"
	if p.root != p.checkout.Top && p.root != p.checkout.Dir {
		what = "the directory " + p.checkout.Show(p.root)
	}
	p.note(diag.Notef("Assumed that %s is %s, as %s.", mask.Tokens(id.String()), what, why))
	return true
}

var systemSource = reference{Kind: gitRepository, Name: systemName}.in(systemName)

// isSystem reports whether a source has the name that bootstrap and flux-operator give the one that a cluster syncs.
func isSystem(id manifest.ID) bool {
	return id.Name == systemName && id.Namespace == systemName && isFetched(id.Kind)
}

// isFetched reports whether a kind of source is one whose files source-controller fetches as they are.
func isFetched(kind string) bool {
	return kind == gitRepository || kind == ociRepository || kind == "Bucket"
}

func (p *pass) isOwnURL(url string) bool {
	if own := p.lookup(p.entry.source); p.entry.isOwn && own != nil && git.Identity(own.text("url")) == git.Identity(url) {
		return true
	}
	return slices.Contains(p.checkout.Remotes(), git.Identity(url))
}

// assumeSource chooses this repository among the sources of the apps of an entry point that does not say which it is.
func (p *pass) assumeSource(apps []*node) {
	uses := map[manifest.ID]int{}
	for _, n := range apps {
		id := referenceAt(n.def.spec("sourceRef")).in(n.def.GetNamespace())
		def, dir := p.lookup(id), inside(n.def.text("path"))
		isHere := dir != "." && p.whole().isDir(dir)
		switch {
		case def == nil && isSystem(id), def != nil && id.Kind == gitRepository && p.isOwnURL(def.text("url")):
			return
		case id.Kind == gitRepository && (def == nil || isHere && len(p.checkout.Remotes()) == 0),
			id.Kind != externalArtifact && def == nil && isHere:
			uses[id]++
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(uses), manifest.ID.Compare) {
		if uses[id] > uses[p.assumed] {
			p.assumed = id
		}
	}
}

// own returns the work tree or, for a source that is pinned, that revision.
func (p *pass) own(def *object) source {
	rev, pin := pinOf(def)
	if pin == "" {
		s := p.checkedOut(def, p.tree, p.root, "")
		usual := []string{"main", "master", branchOf(p.lookup(p.entry.source))}
		if !slices.Contains(usual, branchOf(def)) && p.entry.kind != app.Unrendered {
			s.branch = mask.Tokens(branchOf(def))
		}
		return s
	}
	why := "which this clone lacks; fetch it"
	if rev == "" {
		why = "which kmt does not resolve"
	} else if tree, commit, err := p.checkout.At(p.ctx, rev); err != nil {
		why = "which cannot be read: " + err.Error()
	} else if tree != nil {
		s := p.checkedOut(def, tree, p.root, commit)
		s.pin = pin
		return s
	}
	return source{pin: pin, unavailable: "its source is pinned to " + pin + ", " + why}
}

// branchOf takes nil too.
func branchOf(def *object) string {
	if def == nil {
		return ""
	}
	return cmp.Or(strings.TrimPrefix(def.text("ref", "name"), "refs/heads/"), def.text("ref", "branch"))
}

// branches names those that a source follows, other than the usual one.
func (s source) branches() (names string) {
	for _, def := range s.uses {
		if branch := branchOf(def); branch != "main" && branch != "master" {
			names += branch
		}
	}
	return names
}

// pinOf returns the revision that a GitRepository is held at, and words for it. A branch is no pin.
func pinOf(def *object) (rev, words string) {
	if def == nil || def.GetKind() != gitRepository {
		return "", ""
	}
	ref := func(key string) string { return def.text("ref", key) }
	tag, isTag := strings.CutPrefix(ref("name"), "refs/tags/")
	switch {
	case ref("commit") != "":
		rev, words = ref("commit"), "commit "+ref("commit")[:min(len(ref("commit")), 12)]
	case strings.HasPrefix(ref("name"), "refs/heads/"):
	case isTag:
		rev, words = ref("name"), "tag "+tag
	case ref("name") != "":
		rev, words = ref("name"), ref("name")
	case ref("semver") != "":
		words = "the tags in the range " + ref("semver")
	case ref("tag") != "":
		rev, words = "refs/tags/"+ref("tag"), "tag "+ref("tag")
	}
	return rev, mask.Tokens(words)
}

// checkedOut returns a directory as source-controller would archive it for def, which may be nil.
func (p *pass) checkedOut(def *object, tree *repo.Tree, dir, commit string) (s source) {
	var spec struct {
		Ignore         string   `json:"ignore"`
		SparseCheckout []string `json:"sparseCheckout"`
		Include        []struct {
			Repository reference `json:"repository"`
			FromPath   string    `json:"fromPath"`
			ToPath     string    `json:"toPath"`
		} `json:"include"`
	}
	if def != nil {
		s.fault = decodeInto(def, &spec)
	}
	id := fingerprint(dir, commit, spec.SparseCheckout)
	a, err := p.artifacts.Get(id+spec.Ignore, func() (*artifact, error) {
		a, err := newArtifact(p.index(tree, dir), dir, id, spec.Ignore)
		for i := 0; err == nil && i < len(spec.SparseCheckout); i++ {
			a.sparse = append(a.sparse, inside(spec.SparseCheckout[i]))
		}
		return a, err
	})
	if err != nil {
		return source{unavailable: "its source cannot be read: " + err.Error()}
	}
	for _, path := range a.misread {
		p.note(diag.Position{File: p.checkout.Show(path), Line: 1}.Warningf("sourceignore-encoding",
			"Flux misreads a byte-order mark or UTF-16 here, and so does kmt; save it as plain UTF-8"))
	}
	switch {
	case s.fault != nil:
		return s
	case len(spec.Include) == 0:
		s.artifact = a
		return s
	}
	// The included repositories are copied in before .sourceignore is applied.
	whole := newCopy(a.root)
	whole.copyDir(&artifact{index: a.index, id: a.id, root: a.root, sparse: a.sparse, ignored: noIgnores()}, ".", ".", nil)
	for _, include := range spec.Include {
		include.Repository.Kind = gitRepository
		from := p.source(include.Repository.in(def.GetNamespace()))
		to := inside(cmp.Or(include.ToPath, include.Repository.Name))
		s.uses, s.standIns = append(s.uses, from.uses...), append(s.standIns, from.standIns...)
		s.deferred = append(s.deferred, from.deferred...)
		if from.artifact == nil {
			whole.addGap(to, "its source includes GitRepository/"+mask.Tokens(include.Repository.Name)+", which is not at hand")
		} else {
			whole.copyDir(from.artifact, inside(include.FromPath), to, nil)
		}
	}
	s.artifact, err = newArtifact(whole.index, a.root, whole.finish(), spec.Ignore)
	if err != nil {
		return source{unavailable: "its source cannot be read: " + err.Error()}
	}
	return s
}

// inside returns a path as Flux joins it to the root of an artifact, which it can never leave.
func inside(name string) string { return path.Join(".", path.Clean("/"+name)) }
