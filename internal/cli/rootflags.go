package cli

import (
	"context"
	"errors"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"kmt/internal/kustomize"
	"kmt/internal/repo"
	"kmt/internal/report"
	"kmt/internal/target"
)

// rootFlags choose among the targets of a repository.
type rootFlags struct {
	rules []repo.Rule
	base  string
}

func (f *rootFlags) add(cmd *cobra.Command) {
	f.addRules(cmd)
	repositoryFlags.add(cmd, func() {
		cmd.Flags().Var(revisionFlag{&f.base}, "base",
			"only what is affected by changes since the merge-base with this git revision")
	})
}

// addRules gives --include and --exclude one list, so that their order counts.
func (f *rootFlags) addRules(cmd *cobra.Command) {
	rule := func(include bool) globFlag {
		return func(glob string) { f.rules = append(f.rules, repo.Rule{Glob: glob, Include: include}) }
	}
	repositoryFlags.add(cmd, func() {
		cmd.Flags().Var(rule(true), "include", "also treat matching kustomizations as root overlays (repeatable)")
		cmd.Flags().Var(rule(false), "exclude",
			"skip the overlays, apps and clusters in directories that match (repeatable; the last match decides)")
	})
}

// given reports whether any of the flags was used.
func (f *rootFlags) given() bool { return len(f.rules) > 0 || f.base != "" }

// choose returns the targets in a scope. None at all is an error; none affected is not.
func (f *rootFlags) choose(
	ctx context.Context, streams Streams, scope target.Scope, opts target.Options,
) (*target.Selection, error) {
	if scope.Wants != target.Overlays {
		kustomize.PreloadSchema()
	}
	scope.Base.Revision, scope.Rules, scope.Vet = f.base, f.rules, vetConfig
	scope.Base.Offline, opts.Fetcher = streams.fetcher.Offline, streams.fetcher
	return target.Select(ctx, scope, opts, streams.log)
}

// summarise says on stderr what a selection lacks, for a command whose stdout is the targets or their builds.
func (f *rootFlags) summarise(streams Streams, chosen *target.Selection, noun string) {
	streams.sayNotes(chosen.Assumptions())
	for _, skipped := range chosen.Unread {
		streams.say(skipped.Line("not covered"))
	}
	if len(chosen.Unread) > 0 {
		streams.say(report.Incomplete(chosen.Unread, "covered"))
	} else if len(chosen.Pairs) == 0 {
		f.sayNoneAffected(streams, noun)
	}
}

func (f *rootFlags) sayNoneAffected(streams Streams, noun string) {
	streams.say("No " + noun + " is affected by the changes since " + f.base + ".")
}

// A globFlag is given each of its values.
type globFlag func(glob string)

func (globFlag) String() string { return "" }
func (globFlag) Type() string   { return "glob" }

func (f globFlag) Set(glob string) error {
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return errors.New("not a glob")
	}
	f(glob)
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
