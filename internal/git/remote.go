package git

import (
	"context"
	"strings"

	"kmt/internal/memo"
)

// Remotes returns the repositories that the remotes name, each as Identity gives it.
func (r Repo) Remotes(ctx context.Context) (identities []string) {
	out, _ := r.output(ctx, "config", "-z", "--get-regexp", `^remote\..*\.(push)?url$`) // it fails if there is none
	for entry := range strings.SplitSeq(out, "\x00") {
		if _, url, found := strings.Cut(entry, "\n"); found {
			identities = append(identities, Identity(url))
		}
	}
	return identities
}

var (
	withScheme = memo.Regexp(`^[a-z+]+://(?:[^/]*@)?([^/]*?)(?::\d+)?(?:[/:](.*))?$`)
	likeSCP    = memo.Regexp(`^(?:[^/]*@)?([^/:]+):(.*)$`)
)

// Identity is the same for each way to write a repository's URL: its scheme, user, port and case do not count.
func Identity(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	m := withScheme().FindStringSubmatch(url)
	if m == nil {
		m = likeSCP().FindStringSubmatch(url)
	}
	if m != nil {
		url = m[1] + "/" + strings.TrimLeft(m[2], "/")
	}
	return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git")
}

// Commit returns the commit that a tag or an ID names, or "" if this clone lacks it.
func (r Repo) Commit(ctx context.Context, rev string) string {
	id, _ := r.output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	return strings.TrimSpace(id)
}

// Refs returns the full names of the branches, local and remote, and of the tags.
func (r Repo) Refs(ctx context.Context) []string {
	out, _ := r.output(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes", "refs/tags")
	return strings.Fields(out) // outside a repository there are none
}

// Ignored returns the absolute paths of the files and the whole directories that git ignores.
func (r Repo) Ignored(ctx context.Context) map[string]bool {
	out, _ := r.output(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	paths := map[string]bool{}
	for path := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		paths[r.abs(path)] = true
	}
	return paths
}
