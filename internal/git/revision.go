package git

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// MergeBase returns the commit at which HEAD parted from rev.
func (r Repo) MergeBase(ctx context.Context, rev string) (string, error) {
	if rev == "" || strings.HasPrefix(rev, "-") || strings.HasPrefix(rev, "^") {
		return "", fmt.Errorf("%q is not a revision; name a branch, tag or commit", rev)
	}
	id, err := r.resolve(ctx, rev)
	if err != nil {
		return "", err
	}
	base, err := r.output(ctx, "merge-base", id, "HEAD")
	switch {
	case exitedWithOne(err) && r.isShallow(ctx):
		return "", fmt.Errorf("this clone is too shallow to find the merge-base of HEAD and %s\n"+
			"run: git fetch --unshallow\nwith actions/checkout, set fetch-depth: 0", rev)
	case exitedWithOne(err):
		return "", fmt.Errorf("HEAD and %s have no history in common", rev)
	case err != nil && !r.has(ctx, id+"^{commit}"): // a full ID resolves whether or not the object is there
		return "", r.unknownRevision(ctx, rev)
	}
	return strings.TrimSpace(base), err
}

var ambiguity = regexp.MustCompile(`(?:refname '(.*)'|short (?:object ID|SHA1) (\w+)) is ambiguous`)

// resolve returns the object that rev names.
// Where a name has two meanings git takes one, and says so only in a warning.
func (r Repo) resolve(ctx context.Context, rev string) (string, error) {
	cmd := r.command(ctx, "-c", "core.warnAmbiguousRefs=true", "-c", "core.disambiguate=committish",
		"rev-parse", "--verify", "--end-of-options", rev)
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	id, err := cmd.Output()
	if m := ambiguity.FindStringSubmatch(fmt.Sprint(cmd.Stderr)); m != nil {
		return "", r.ambiguousRevision(ctx, m[1]+m[2])
	}
	if err != nil {
		return "", r.unknownRevision(ctx, rev)
	}
	return strings.TrimSpace(string(id)), nil
}

func (r Repo) ambiguousRevision(ctx context.Context, name string) error {
	var refs []string
	for _, form := range []string{"refs/%s", "refs/heads/%s", "refs/tags/%s", "refs/remotes/%s", "refs/remotes/%s/HEAD"} {
		if ref := fmt.Sprintf(form, name); r.has(ctx, ref) {
			refs = append(refs, ref)
		}
	}
	if len(refs) < 2 {
		refs = append(refs, "a commit's full ID")
	}
	return fmt.Errorf("the revision %q is ambiguous; use %s", name, strings.Join(refs, " or "))
}

func (r Repo) unknownRevision(ctx context.Context, rev string) error {
	if r.has(ctx, "refs/remotes/origin/"+rev) {
		return fmt.Errorf("unknown git revision %q (did you mean origin/%s?)", rev, rev)
	}
	if r.isShallow(ctx) {
		return fmt.Errorf("unknown git revision %q, and this clone is shallow\n"+
			"run: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'\nwith actions/checkout, set fetch-depth: 0",
			rev)
	}
	return fmt.Errorf("unknown git revision %q; check the name, or fetch it", rev)
}

// has and isShallow only choose the wording of an error.
func (r Repo) has(ctx context.Context, rev string) bool {
	_, err := r.output(ctx, "rev-parse", "--verify", "--quiet", rev)
	return err == nil
}

func (r Repo) isShallow(ctx context.Context) bool {
	out, _ := r.output(ctx, "rev-parse", "--is-shallow-repository")
	return strings.TrimSpace(out) == "true"
}
