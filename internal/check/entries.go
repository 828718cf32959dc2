package check

import (
	"fmt"
	"slices"

	"kmt/internal/history"
	"kmt/internal/provenance"
)

// A duty is what an entry must do in at least one of the targets that use it.
type duty string

const (
	matches duty = "matches"
	changes duty = "changes"
)

// entryOf tells an entry from others on its line. Its index would not do, as apps inherit one entry at any index.
func entryOf(e provenance.Match, d duty) cause {
	var what string
	switch {
	case e.Step.Image != nil:
		what = e.Step.Image.Name
	case e.Target != nil:
		what = describe(e.Target)
	default:
		what = e.Path().String()
	}
	return cause{pos: e.Pos(), entry: fmt.Sprint(d, " ", e.Step.Kind, " ", e.Step.Document, " ", what)}
}

// noteMatches records the entries that have done their duties here.
func (in *checkedInput) noteMatches() {
	for _, e := range in.Matches {
		if !e.Matched {
			continue
		}
		in.matched = append(in.matched, entryOf(e, matches))
		if why := whyIdle(e); why != "" {
			in.idle = append(in.idle, idleEntry{e, why})
		} else {
			in.matched = append(in.matched, entryOf(e, changes))
		}
	}
}

// entryFinding returns a finding that stands unless another target clears it.
func (in *checkedInput) entryFinding(e provenance.Match, entry cause, format string, args ...any) Finding {
	f := finding(e.Pos(), e.Path(), format, args...)
	f.entry = entry
	// People put the comment beside the name or the target as readily as on the entry's first line.
	f.silenced = slices.ContainsFunc([]string{"name", "target", "select", "path", "patch"}, func(key string) bool {
		return in.isSilenced(e.Pos(key))
	}) || e.Step.Kind == history.Replacement && in.isSilenced(e.Text().Pos(e.Text().Root))
	return f
}
