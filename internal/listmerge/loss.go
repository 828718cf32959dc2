package listmerge

import (
	"fmt"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Loss is what a patch took from a list by replacing it.
type Loss struct {
	// Path is the list's place in the built object, and InPatch its place in the patch.
	Path, InPatch manifest.Path
	// Lost names the items and the fields, as in proxy, web.image or [1].timeout.
	Lost []string
	// Keys has the key of the list, and of each that the patch has inside it, by its path with slashes.
	// It is empty if no merge would keep anything.
	Keys map[string]string
	// Keyless are the lists inside that lose something and cannot be merged.
	Keyless []string
	// MayBeMeant says that the patch reads as a new list, and not as an edit to the old one.
	MayBeMeant bool

	list patched
	key  string // by which Lost names the items
}

// Key returns the field to merge the list by, or "".
func (l Loss) Key() string { return l.Keys[manifest.Pattern(l.InPatch.Keys()...)] }

// CouldMergeBy reports whether a field tells the items apart, both before the patch and in it.
func (l Loss) CouldMergeBy(key string) bool { return identifies(key, l.list.before, l.list.patch) }

// Sentence says what happened and what to do, to a reader who has been told which list it is.
func (l Loss) Sentence(cure string) string {
	return fmt.Sprintf("the patch replaced this list, and lost %s; %s", diag.Some(l.Lost, 3), cure)
}

// Losses is to be called after the merge.
func (w Watch) Losses(object *yaml.Node) (losses []Loss) {
	w.each(object, func(p patched, now *yaml.Node, isReplaced bool) {
		if !isReplaced {
			return
		}
		key := Key(p.field(), p.before, p.patch)
		c := p.compare(key, now)
		isGuess := key == "" && c.lost != nil
		if isGuess {
			key = AnyKey(p.field(), p.before, p.patch)
			c = p.compare(key, now)
		}
		if c.lost == nil {
			return
		}
		l := Loss{InPatch: p.inPatch, MayBeMeant: isGuess || !c.isMistake, list: p, key: key}
		for _, lost := range c.lost {
			l.Lost = append(l.Lost, lost.name)
			if lost.keyless == "" {
				l.Keys = c.keys
			} else if !slices.Contains(l.Keyless, lost.keyless) {
				l.Keyless = append(l.Keyless, lost.keyless)
			}
		}
		losses = append(losses, l)
	})
	return losses
}

// In returns what is still missing from the finished object, since a later patch may have put some back.
func (l Loss) In(object *yaml.Node) (_ Loss, remains bool) {
	now, at := l.list.trail.follow(object)
	if mappings(now) == nil {
		return l, false
	}
	isMissing := map[string]bool{}
	for _, lost := range l.list.compare(l.key, now).lost {
		isMissing[lost.name] = true
	}
	l.Path, l.Lost = at, slices.DeleteFunc(slices.Clone(l.Lost), func(name string) bool { return !isMissing[name] })
	return l, len(l.Lost) > 0
}
