package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"kmt/internal/build"
	"kmt/internal/repo"
)

// rootFlags choose among the root overlays of a repository.
type rootFlags struct {
	rules []repo.Rule
	base  string
	warn  func(message string)
}

func (f *rootFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(ruleFlag{&f.rules, true}, "include", "also take the kustomizations that match as roots (repeatable)")
	flags.Var(ruleFlag{&f.rules, false}, "exclude", "leave out the roots at or below a match (repeatable; the last match decides)")
	flags.Var(revisionFlag{&f.base}, "base", "only the roots affected by changes since the merge-base with this git revision")
	f.warn = func(message string) { Streams{Err: cmd.ErrOrStderr()}.warn(message) }
}

// given reports whether any of the flags was used.
func (f *rootFlags) given() bool { return len(f.rules) > 0 || f.base != "" }

// roots returns the chosen roots under dir and, with --base, which of them the change deletes.
// No roots at all is an error; none affected is not.
func (f *rootFlags) roots(ctx context.Context, dir string) (roots []repo.Root, deleted map[string]bool, err error) {
	if f.base == "" {
		roots, err = f.scope(dir).Roots()
		return roots, nil, err
	}
	comparison, err := f.scope(dir).Compare(ctx, repo.Base{Revision: f.base, Plugins: true})
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range unseenChanges(comparison) {
		f.warn(warning)
	}
	deleted = map[string]bool{}
	for _, affected := range comparison.Affected {
		roots, deleted[affected.Path] = append(roots, affected.Root), affected.New == nil
	}
	return roots, deleted, nil
}

// dirs returns the folders of the chosen roots that are there to be built, as paths from the working folder.
func (f *rootFlags) dirs(ctx context.Context, dir string) ([]string, error) {
	roots, deleted, err := f.roots(ctx, dir)
	var dirs []string
	for _, root := range roots {
		if !deleted[root.Path] {
			dirs = append(dirs, root.Path)
		}
	}
	return dirs, err
}

func (f *rootFlags) scope(dir string) repo.Scope { return repo.Scope{Dir: dir, Rules: f.rules} }

// unseenChanges returns a warning for each way in which part of the change could not be followed.
func unseenChanges(c *repo.Comparison) (warnings []string) {
	add := func(what string, paths []string) {
		if len(paths) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %s%s", what, build.Shorten(paths[0]), andMore(len(paths)-1)))
		}
	}
	add("changed but not checked out, so overlays there are not seen", c.NotCheckedOut)
	add("no longer tracked, so built here but missing from a fresh clone", c.Ignored)
	add("changed, but included only by an unused Component, so not built unless --include names it", c.Unused)
	return warnings
}

// A ruleFlag adds to the one list that --include and --exclude share, so that their order counts.
type ruleFlag struct {
	rules   *[]repo.Rule
	include bool
}

func (ruleFlag) String() string { return "" }
func (ruleFlag) Type() string   { return "glob" }

func (f ruleFlag) Set(glob string) error {
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return errors.New("not a glob")
	}
	*f.rules = append(*f.rules, repo.Rule{Glob: glob, Include: f.include})
	return nil
}

// A revisionFlag refuses the empty string, which is what an unset variable in CI gives.
type revisionFlag struct{ revision *string }

func (f revisionFlag) String() string { return *f.revision }
func (revisionFlag) Type() string     { return "revision" }

func (f revisionFlag) Set(revision string) error {
	if revision == "" {
		return errors.New("name a branch, tag or commit")
	}
	*f.revision = revision
	return nil
}
