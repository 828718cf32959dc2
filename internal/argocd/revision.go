package argocd

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/argocd/appset"
	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/repo"
	"kmt/internal/source"
)

// A revision is what a repoURL and a targetRevision lead to. It has a tree, or else says why not.
type revision struct {
	tree *repo.Tree
	root string

	unavailable string
	// deferred is the key that must be opened for it to be fetched.
	deferred string
	// isOwn says that it is this repository, and isGuess that only a real cluster could tell.
	isOwn, isGuess bool
	// commit is set if it is fetched or pinned, and pin has words for the second.
	commit, pin string
	// branch is set if it follows another than the usual one.
	branch string
	// standsFor is the revision in whose place .kmt.yaml gives a directory.
	standsFor string
	note      *diag.Diagnostic
	err       error
}

type revisionKey struct {
	tree                *repo.Tree
	url, rev, tagPrefix string
	hasStandIn          bool
}

func (s *side) workTree() *revision { return &revision{tree: s.tree, root: s.root, isOwn: true} }

// revisionOf takes hasStandIn if the URL or the revision may be a placeholder.
func (s *side) revisionOf(url, rev, tagPrefix string, hasStandIn bool) *revision {
	r, _ := s.revisions.Get(revisionKey{s.tree, url, rev, tagPrefix, hasStandIn}, func() (*revision, error) {
		if hasStandIn && appset.IsPlaceholder(rev) {
			rev = ""
		}
		if key, dir := s.tree.Source(s.Old, url); dir != "" {
			if !s.tree.FS().IsDir(dir) {
				return &revision{unavailable: "its source is not where .kmt.yaml says", err: s.Old.Errorf(
					manifest.Keys("sources", key), "%s is not a directory", s.checkout.Show(dir))}, nil
			} else if dir != s.root {
				return &revision{tree: s.tree, root: dir, standsFor: "@" + rev}, nil
			}
			return s.own(rev, tagPrefix), nil
		}
		switch id := git.Identity(url); {
		case slices.Contains(s.checkout.Remotes(), id):
			return s.own(rev, tagPrefix), nil
		case id == git.Identity(s.assumed) && id != "":
			r := s.own(rev, tagPrefix)
			r.note = new(diag.Notef("Assumed that %s is this repository, as there is no git remote to compare it with.",
				mask.Message(s.assumed)))
			return r, nil
		case hasStandIn && appset.IsPlaceholder(url):
			r := s.own(rev, tagPrefix)
			r.isGuess = true
			return r, nil
		}
		return s.fetched(url, rev, tagPrefix), nil
	})
	return r
}

var (
	likeCommit  = memo.Regexp(`^[0-9a-fA-F]{7,64}$`)
	likeVersion = memo.Regexp(`^refs/tags/|(?:^|[/_-])v\d+$|^(?:.*[/_-])?v?\d+\.\d+\.\d+|^v?\d+\.\d+$`)
)

// own returns the work tree for HEAD or a branch, and otherwise what git has at a tag or a commit.
func (s *side) own(rev, tagPrefix string) *revision {
	r, name := s.workTree(), strings.TrimPrefix(rev, "refs/heads/")
	if slices.Contains([]string{"", "HEAD", "main", "master"}, name) {
		return r
	}
	refs, tag := s.checkout.Refs(), "refs/tags/"+strings.TrimPrefix(rev, "refs/tags/")
	isBranch := name != rev || slices.ContainsFunc(refs, func(ref string) bool {
		remote, isRemote := strings.CutPrefix(ref, "refs/remotes/")
		return ref == "refs/heads/"+rev || isRemote && remote[strings.Index(remote, "/")+1:] == rev
	})
	switch {
	case isBranch:
	case slices.Contains(refs, tag):
		rev, r.pin = tag, "tag "+strings.TrimPrefix(tag, "refs/tags/")
	case likeCommit().MatchString(rev):
		r.pin = "commit " + rev[:min(len(rev), 12)]
	case source.IsRange(strings.TrimPrefix(rev, tagPrefix)):
		r.pin = "the tags in the range " + rev
		rev, _ = source.HighestTag(refs, tagPrefix, strings.TrimPrefix(rev, tagPrefix)) // the clone may lack some
		if rev != "" {
			r.pin = "tag " + strings.TrimPrefix(rev, "refs/tags/")
		}
	case likeVersion().MatchString(rev):
		rev, r.pin = tag, "tag "+strings.TrimPrefix(tag, "refs/tags/")
	}
	if r.pin == "" {
		r.branch = mask.Tokens(name)
		return r
	}
	var err error
	r.pin = mask.Tokens(r.pin)
	r.tree, r.commit, err = s.checkout.At(s.ctx, rev)
	if err != nil {
		r.tree, r.unavailable = nil, "its source is pinned to "+r.pin+", which cannot be read: "+err.Error()
	} else if r.tree == nil {
		r.unavailable = "its source is pinned to " + r.pin + ", which this clone lacks; fetch it"
	}
	return r
}

// confine refuses a file that a link has led to, unless it is a regular one in the repository.
func (r *revision) confine(target repo.File, name string) error {
	pos := diag.Position{File: filepath.FromSlash(name)}
	if !repo.Within(r.root, target.Path) {
		return pos.Errorf("this link leaves the repository, which Argo CD refuses")
	} else if !target.Mode.IsRegular() {
		return pos.Errorf("%w", manifest.ErrNotRegular)
	}
	return nil
}

// follow records what kmt assumes of a revision that an app uses.
func (n *node) follow(r *revision) {
	if r.note != nil {
		n.notes = append(n.notes, *r.note)
	}
	if r.err != nil {
		n.failWith(r.err)
	}
	if r.tree != nil && r.pin == "" {
		reason := "its source now follows another branch, and kmt reads only the work tree"
		if r.standsFor != "" {
			reason = "its source has changed, and the directory that .kmt.yaml gives for it does not follow"
		}
		n.Unseen[reason] += cmp.Or(r.standsFor, r.branch)
	}
}
