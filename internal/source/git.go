package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kmt/internal/git"
	"kmt/internal/kustfile"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A Repository is one revision of a git repository.
type Repository struct {
	URL string
	// Ref is a branch, a tag, a commit or, with IsRange, a range of the tags that start with TagPrefix. "" is HEAD.
	Ref, TagPrefix string
	IsRange        bool
	Submodules     bool
	// Timeout, if set, is the limit on each run of git.
	Timeout time.Duration
	// MayAsk lets git ask for a password, and MayAbbreviate lets Ref be the start of a commit's ID.
	MayAsk, MayAbbreviate bool

	depth int // among submodules
}

var (
	commitID    = memo.Regexp(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)
	abbreviated = memo.Regexp(`^[0-9a-f]{7,}$`)
)

func (r Repository) request(detail string, life lifetime) request {
	name := mask.URLs(r.URL)
	if r.Ref != "" {
		name += " at " + r.TagPrefix + r.Ref
	}
	return request{url: r.URL, detail: detail, name: name, lifetime: life}
}

func (r Repository) treeRequest(commit string) request { return r.request("git tree "+commit, pinned) }

// A gitRef is the answer to a branch, a tag or a range.
type gitRef struct{ Name, Commit string }

// A gitTree is the work tree of a commit.
type gitTree struct {
	Commit     string
	Files      Files
	Submodules []git.Submodule
}

// Git checks out a revision. Callers share the directory.
func (f *Fetcher) Git(ctx context.Context, r Repository) (Checkout, error) {
	ref, err := f.resolve(ctx, r)
	if err != nil {
		return Checkout{}, err
	}
	trees := map[string]gitTree{}
	if err := f.gather(ctx, r, ref, ".", trees); err != nil {
		return Checkout{}, err
	}
	dir, err := f.checkOut(fmt.Sprintln(r.URL, r.Ref, ref.Commit, r.Submodules), func() (Files, error) {
		files := Files{}
		for _, dir := range slices.Sorted(maps.Keys(trees)) {
			files.Add(dir, trees[dir].Files)
		}
		return files, nil
	})
	if err != nil {
		return Checkout{}, r.treeRequest("").failure(err)
	}
	return Checkout{Dir: dir, Revision: trees["."].Commit}, nil
}

// HasCommit reports whether a revision is a commit that has been fetched before.
func (f *Fetcher) HasCommit(r Repository) bool {
	if !commitID().MatchString(r.Ref) {
		return false
	}
	request := r.treeRequest(r.Ref)
	has, _ := f.commits.Get(request.key(), func() (bool, error) {
		_, found := f.kept(request)
		return found, nil
	})
	return has
}

func (f *Fetcher) resolve(ctx context.Context, r Repository) (gitRef, error) {
	if commitID().MatchString(strings.ToLower(r.Ref)) {
		return gitRef{Commit: strings.ToLower(r.Ref)}, nil
	}
	detail := fmt.Sprintf("git ref %q %q %t %t", r.Ref, r.TagPrefix, r.IsRange, r.MayAbbreviate)
	return fetch(ctx, f, r.request(detail, changing), func(c *contact) (gitRef, error) {
		remote, err := c.remote(r)
		if err != nil {
			return gitRef{}, err
		}
		name := cmp.Or(r.Ref, "HEAD")
		// A busy repository has far more pull requests than branches and tags.
		refs, err := remote.Refs(c.ctx, name == "HEAD" || strings.Contains(name, "/") && !r.IsRange)
		if err != nil {
			return gitRef{}, err
		}
		if r.IsRange {
			name, err = HighestTag(slices.Sorted(maps.Keys(refs)), r.TagPrefix, r.Ref)
			return gitRef{name, refs[name]}, err
		}
		for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"} { // git's order
			if commit := refs[prefix+name]; commit != "" {
				return gitRef{prefix + name, commit}, nil
			}
		}
		if r.MayAbbreviate && abbreviated().MatchString(name) {
			return gitRef{Commit: name}, nil
		}
		return gitRef{}, fmt.Errorf("couldn't find remote ref %s", name)
	})
}

// HighestTag returns the full name of the tag with a prefix, and then the highest version in a range.
func HighestTag(refs []string, prefix, versions string) (string, error) {
	var names []string
	for _, ref := range refs {
		if name, isTag := strings.CutPrefix(ref, "refs/tags/"+prefix); isTag {
			names = append(names, name)
		}
	}
	name, err := Highest(names, versions)
	if err != nil {
		return "", err
	}
	return "refs/tags/" + prefix + name, nil
}

// gather adds the tree of a repository, and those of its submodules. Each is a download of its own.
func (f *Fetcher) gather(ctx context.Context, r Repository, ref gitRef, dir string, trees map[string]gitTree) error {
	const deepest, most = 8, 1000
	request := r.treeRequest(ref.Commit)
	if r.depth > deepest || len(trees) > most {
		return request.failure(fmt.Errorf("submodules are past the limit of %d deep, or %d in all", deepest, most))
	}
	tree, err := fetch(ctx, f, request, func(c *contact) (gitTree, error) { return c.clone(r, ref) })
	trees[dir] = tree
	for i := 0; err == nil && r.Submodules && i < len(tree.Submodules); i++ {
		sub, module := r, tree.Submodules[i]
		sub.URL, sub.Ref, sub.TagPrefix, sub.depth = module.URLFrom(r.URL), module.Commit, "", r.depth+1
		err = f.gather(ctx, sub, gitRef{Commit: module.Commit}, dir+"/"+module.Path, trees)
	}
	return err
}

// remote makes sure of where git would be redirected, since it follows that by itself.
func (c *contact) remote(r Repository) (git.Remote, error) {
	if err := kustfile.CheckRemote(r.URL); err != nil {
		return git.Remote{}, err
	}
	if !strings.Contains(r.URL, ":") && r.depth == 0 {
		return git.Remote{}, errors.New("this is not a URL")
	}
	if kustfile.IsHTTP(r.URL) && !c.Trusts(r.URL) {
		_, err := c.get(strings.TrimSuffix(r.URL, "/")+"/info/refs?service=git-upload-pack", c.transport(), 0)
		if IsRefusal(err) {
			return git.Remote{}, err
		}
	}
	return git.Remote{URL: r.URL, Timeout: r.Timeout, MayAsk: r.MayAsk, IsSubmodule: r.depth > 0}, nil
}

func (c *contact) clone(r Repository, ref gitRef) (tree gitTree, _ error) {
	remote, err := c.remote(r)
	if err != nil {
		return tree, err
	}
	dir, err := os.MkdirTemp("", "clone-")
	if err != nil {
		return tree, err
	}
	defer os.RemoveAll(dir)
	tree.Commit, tree.Submodules, err = remote.CheckOut(c.ctx, dir, ref.Commit, ref.Name)
	if err != nil {
		return tree, err
	}
	tree.Files, err = readTree(dir)
	return tree, err
}

func readTree(dir string) (Files, error) {
	files, disk, budget := Files{}, os.DirFS(dir), &Budget{}
	return files, fs.WalkDir(disk, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			err = budget.Spend(info.Size())
		}
		if err != nil {
			return err
		}
		f := File{Mode: info.Mode() & (fs.ModeSymlink | 0o111)}
		if f.Mode&fs.ModeSymlink != 0 {
			var target string
			target, err = fs.ReadLink(disk, name)
			f.Data = []byte(target)
		} else {
			f.Data, err = fs.ReadFile(disk, name)
		}
		files[name] = f
		return err
	})
}

// LocalURL returns that of a repository on this disk whose one commit, on the branch git.SnapshotBranch, has the files
// of a checkout.
func (f *Fetcher) LocalURL(ctx context.Context, c Checkout) (string, error) {
	return f.checkouts.Get("local "+c.Dir, func() (string, error) {
		dir, err := os.MkdirTemp("", "snapshot-")
		if err == nil {
			err = git.Snapshot(ctx, c.Dir, dir)
		}
		return "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/"), err
	})
}
