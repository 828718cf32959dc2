package cli

import (
	"context"
	"errors"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"kmt/internal/repo"
	"kmt/internal/report"
	"kmt/internal/target"
)

// rootFlags choose among the root overlays of a repository.
type rootFlags struct {
	rules []repo.Rule
	base  string
}

func (f *rootFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(ruleFlag{&f.rules, true}, "include", "also treat matching kustomizations as root overlays (repeatable)")
	flags.Var(ruleFlag{&f.rules, false}, "exclude",
		"skip the overlays in directories that match (repeatable; the last match decides)")
	flags.Var(revisionFlag{&f.base}, "base",
		"only the roots affected by changes since the merge-base with this git revision")
}

// given reports whether any of the flags was used.
func (f *rootFlags) given() bool { return len(f.rules) > 0 || f.base != "" }

// choose returns the roots under dir. No roots at all is an error; none affected is not.
func (f *rootFlags) choose(
	ctx context.Context, streams Streams, dir string, base repo.Base, opts target.Options,
) (*target.Selection, error) {
	base.Revision = f.base
	return target.Select(ctx, repo.Scope{Dir: dir, Rules: f.rules}, base, opts, streams.log)
}

// summarise says on stderr what a selection lacks, for a command whose stdout is the roots or their builds.
func (f *rootFlags) summarise(streams Streams, chosen *target.Selection) {
	for _, skipped := range chosen.Unread {
		streams.say(skipped.Line("not covered"))
	}
	if len(chosen.Unread) > 0 {
		streams.say(report.Incomplete(chosen.Unread, "covered"))
	} else if len(chosen.Pairs) == 0 {
		f.sayNoneAffected(streams)
	}
}

func (f *rootFlags) sayNoneAffected(streams Streams) {
	streams.say("No overlay is affected by the changes since " + f.base + ".")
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
