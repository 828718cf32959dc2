package target

import (
	"slices"

	"kmt/internal/repo"
)

// AtBase returns the same selection, with the base revision in the place of the work tree.
func (s *Selection) AtBase() *Selection {
	turn := func(pairs []Pair) (turned []Pair) {
		for _, p := range pairs {
			if p.Old != nil {
				turned = append(turned, Pair{Root: p.Root, New: p.Old})
			}
		}
		return turned
	}
	then := *s
	then.Pairs, then.Unaffected, then.Deployed = turn(s.Pairs), turn(s.Unaffected), s.deployedBefore
	then.Unread, then.Notes = nil, nil
	return &then
}

// EditsOwnFiles reports whether the change adds a target, redefines it, or edits a file that it reads in its own
// directory. If not, it reaches the target only through what that shares with others.
func (s *Selection) EditsOwnFiles(p Pair) bool {
	if p.Old == nil || p.New == nil {
		return true
	}
	dir, reads := p.Abs, []string(nil)
	if apps := p.Apps(); apps.New != nil {
		if apps.Old.Spec != apps.New.Spec {
			return true
		}
		dir, reads = apps.New.Dir, slices.Concat(apps.Old.Reads, apps.New.Reads)
	} else {
		reads = slices.Concat(p.Old.Needs.Paths, p.New.Needs.Paths)
	}
	return dir != "" && s.ChangedBelow(slices.DeleteFunc(reads, func(path string) bool {
		return !repo.Within(dir, path)
	})...)
}

// MissingFlag returns what the user would have to pass for an overlay to run the programs that it names, or "".
func (t Target) MissingFlag() string {
	switch {
	case t.Needs == nil:
	case t.Needs.Plugins && !t.Plugins:
		return "--enable-alpha-plugins"
	case t.Needs.Helm && !t.RunsHelm():
		return "--enable-helm"
	}
	return ""
}
