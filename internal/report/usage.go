package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/usage"
)

// namesShown is how many of many names a line on stderr has.
const namesShown = 5

// Names writes one on each line.
func Names(w io.Writer, names []string) error {
	out := bufio.NewWriter(w)
	for _, name := range names {
		fmt.Fprintln(out, escape.Line(name))
	}
	return out.Flush()
}

// UsersSummary returns the lines that say what the list of the users of some paths lacks.
// overlays are the users that were left out because only apps are wanted.
func UsersSummary(users *usage.Users, overlays []*usage.Target, paths []string) (lines []string) {
	asked := strings.Join(paths, " or ")
	notListed := func(targets []*usage.Target, reason string) {
		if len(targets) > 0 {
			names := diag.Some(usage.Names(targets), namesShown)
			lines = append(lines, diag.Skipped{Path: names, Reason: reason}.Line("also used by"))
		}
	}
	notListed(overlays, "a root overlay that no app deploys")
	notListed(users.Others, "excluded, or outside the directory")
	lines = append(lines, doubtLines(users.Doubts, "may be used by", len(users.Doubts))...)
	isUsed := len(users.Targets)+len(users.Others)+len(overlays) > 0
	if !isUsed {
		lines = append(lines, doubtLines(users.Unknown, "not fully known", namesShown)...)
	}
	switch {
	case !isUsed && len(users.Doubts)+len(users.Unknown) > 0:
		lines = append(lines, "Incomplete: no app or overlay is known to use "+asked+".")
	case !isUsed:
		lines = append(lines, "No app or overlay uses "+asked+".")
	case len(users.Doubts) > 0:
		lines = append(lines, "Incomplete: "+diag.Count(len(users.Doubts), "more target")+" may use "+asked+".")
	}
	return lines
}

func doubtLines(doubts []usage.Doubt, label string, few int) []string {
	var skipped []diag.Skipped
	for _, d := range doubts {
		skipped = append(skipped, diag.Skipped{Path: d.Name, Reason: d.Reason})
	}
	return linesByReason(skipped, label, few)
}

func itemPaths(items []usage.Item) (paths []string) {
	for _, item := range items {
		paths = append(paths, item.Path)
	}
	return paths
}

// Unused writes only the paths, so that another program can take them.
func Unused(w io.Writer, u *usage.Unused) error { return Names(w, itemPaths(u.Items)) }

// UnusedSummary returns the lines that say what was taken for used, and how far the list can be trusted.
func UnusedSummary(u *usage.Unused) (lines []string) {
	if !u.IsRepository {
		lines = append(lines, "This is no git repository, so kmt knows of no app or overlay outside the directory.")
	}
	if u.Undeployed != nil {
		lines = append(lines, "No app deploys these root overlays, but their files count as used: "+
			diag.Some(u.Undeployed, namesShown)+".")
	}
	lines = append(lines, doubtLines(u.Doubts, "not fully known", namesShown)...)
	verdict := "Found nothing unused."
	if len(u.Items) > 0 {
		verdict = "Found " + diag.Count(len(u.Items), "unused path") +
			". kmt cannot see what scripts or people apply by hand."
	}
	lines = append(lines, verdict)
	if len(u.Undecided) > 0 {
		lines = append(lines, fmt.Sprintf("Incomplete: left out %s that the above may read: %s.",
			diag.Count(len(u.Undecided), "file"), diag.Some(itemPaths(u.Undecided), namesShown)))
	} else if len(u.Doubts) > 0 {
		lines = append(lines, "Incomplete: kmt does not know all that "+diag.Count(len(u.Doubts), "target")+" may read.")
	}
	return lines
}

const unusedVersion = 1

// UnusedJSON writes what schemas/unused.schema.json describes.
func UnusedJSON(w io.Writer, u *usage.Unused) error {
	type doubt struct {
		Name   string `json:"name"`
		Reason string `json:"reason"`
		Broken bool   `json:"broken,omitzero"`
	}
	doubts := []doubt{}
	for _, d := range u.Doubts {
		doubts = append(doubts, doubt{d.Name, d.Reason, d.IsBroken()})
	}
	return escape.JSON(w, struct {
		Version       int          `json:"version"`
		Unused        []usage.Item `json:"unused"`
		Incomplete    bool         `json:"incomplete"`
		NotFullyKnown []doubt      `json:"notFullyKnown"`
		Undecided     []usage.Item `json:"undecided"`
		Undeployed    []string     `json:"undeployedOverlays"`
	}{
		unusedVersion, append([]usage.Item{}, u.Items...), len(doubts) > 0, doubts, append([]usage.Item{}, u.Undecided...),
		append([]string{}, u.Undeployed...),
	}, "  ")
}
