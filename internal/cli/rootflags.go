package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"kmt/internal/escape"
	"kmt/internal/manifest"
	"kmt/internal/repo"
	"kmt/internal/report"
)

// rootFlags choose among the root overlays of a repository.
type rootFlags struct {
	rules []repo.Rule
	base  string
}

func (f *rootFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(ruleFlag{&f.rules, true}, "include", "also take the kustomizations that match as roots (repeatable)")
	flags.Var(ruleFlag{&f.rules, false}, "exclude", "leave out the roots at or below a match (repeatable; the last match decides)")
	flags.Var(revisionFlag{&f.base}, "base", "only the roots affected by changes since the merge-base with this git revision")
}

// given reports whether any of the flags was used.
func (f *rootFlags) given() bool { return len(f.rules) > 0 || f.base != "" }

// A selection is the root overlays that the flags choose.
type selection struct {
	roots []repo.Root
	// With --base, these are the roots that the change deletes, by path, and the changed files that no root reads.
	deleted map[string]bool
	unread  []manifest.Skipped
}

// choose returns the roots under dir. No roots at all is an error; none affected is not.
func (f *rootFlags) choose(ctx context.Context, streams Streams, dir string) (chosen selection, err error) {
	if f.base == "" {
		chosen.roots, err = f.scope(dir).Roots()
		return chosen, err
	}
	comparison, err := f.compare(ctx, streams, dir, repo.Base{Plugins: true})
	if err != nil {
		return chosen, err
	}
	chosen = selection{deleted: map[string]bool{}, unread: comparison.Unread}
	for _, affected := range comparison.Affected {
		chosen.roots, chosen.deleted[affected.Path] = append(chosen.roots, affected.Root), affected.New == nil
	}
	return chosen, nil
}

// existing returns the roots that are there to be built.
func (s selection) existing() []repo.Root {
	return slices.DeleteFunc(slices.Clone(s.roots), func(root repo.Root) bool { return s.deleted[root.Path] })
}

func (f *rootFlags) compare(ctx context.Context, streams Streams, dir string, base repo.Base) (*repo.Comparison, error) {
	base.Revision = f.base
	comparison, err := f.scope(dir).Compare(ctx, base)
	if err != nil {
		return nil, err
	}
	for _, path := range comparison.Conflicted {
		streams.warn(path + " has an unresolved merge conflict, and is read as it is in the work tree")
	}
	return comparison, nil
}

func (f *rootFlags) scope(dir string) repo.Scope { return repo.Scope{Dir: dir, Rules: f.rules} }

// summarise says on stderr what a selection lacks, for a command whose stdout is the roots or their builds.
func (f *rootFlags) summarise(streams Streams, chosen selection) {
	for _, skipped := range chosen.unread {
		fmt.Fprintln(streams.Err, escape.Line(skipped.Line("not covered")))
	}
	if len(chosen.unread) > 0 {
		fmt.Fprintln(streams.Err, report.Incomplete(chosen.unread, "covered"))
	} else if len(chosen.roots) == 0 {
		f.sayNoneAffected(streams)
	}
}

func (f *rootFlags) sayNoneAffected(streams Streams) {
	fmt.Fprintln(streams.Err, escape.Line("No overlay is affected by the changes since "+f.base+"."))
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
