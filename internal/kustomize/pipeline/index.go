package pipeline

import (
	"slices"
	"strings"
)

// An index finds the objects that have ever had a key which a regular expression may match. It may find more.
// It is a trie, because most names with a dot in them are meant literally, but are patterns to kustomize.
type index struct {
	root   trie
	listed map[listing]bool
	// read is how much of the set's changes it has seen.
	read int
}

type trie struct {
	char     rune
	children []*trie
	objects  []*object
}

type listing struct {
	at     *trie
	object *object
}

// update adds the keys of the objects that have changed.
func (ix *index) update(s *set, keysOf func(*object) ([]string, error)) error {
	if ix.listed == nil {
		ix.listed = map[listing]bool{}
	}
	for _, o := range inOrder(slices.Clone(s.changes[ix.read:])) {
		keys, err := keysOf(o)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if at := ix.root.grow(key); !ix.listed[listing{at, o}] {
				ix.listed[listing{at, o}], at.objects = true, append(at.objects, o)
			}
		}
	}
	ix.read = len(s.changes)
	return nil
}

func (t *trie) grow(key string) *trie {
	for _, char := range key {
		i := slices.IndexFunc(t.children, func(child *trie) bool { return child.char == char })
		if i < 0 {
			i, t.children = len(t.children), append(t.children, &trie{char: char})
		}
		t = t.children[i]
	}
	return t
}

// A finding is the objects of some keys, not yet put together, so that the smallest of several is cheap to choose.
type finding struct {
	lists [][]*object
	size  int
}

func (f finding) objects() []*object { return inOrder(slices.Concat(f.lists...)) }

// find takes a pattern that is anchored at both ends.
func (ix *index) find(pattern string) (found finding) {
	start, isWhole := fixedStart(pattern)
	var visit func(at *trie, rest []rune)
	visit = func(at *trie, rest []rune) {
		if len(rest) == 0 && len(at.objects) > 0 {
			found.lists, found.size = append(found.lists, at.objects), found.size+len(at.objects)
		}
		for _, child := range at.children {
			switch {
			case len(rest) == 0 && !isWhole:
				visit(child, nil)
			case len(rest) > 0 && (rest[0] == anyChar || rest[0] == child.char):
				visit(child, rest[1:])
			}
		}
	}
	visit(&ix.root, start)
	return found
}

const anyChar = -1

// fixedStart returns the characters that every match of a pattern starts with, and whether they are all of it.
func fixedStart(pattern string) (start []rune, isWhole bool) {
	const special = `\.+*?()|[]{}^$`
	if strings.ContainsAny(pattern, "|)") {
		return nil, false // an alternative, or a group that may close the one that kustomize puts around the pattern
	}
	chars := []rune(strings.TrimPrefix(pattern, "^"))
	for i := 0; i < len(chars); i++ {
		switch char := chars[i]; {
		case char == '.':
			start = append(start, anyChar)
		case char == '\\' && i+1 < len(chars) && strings.ContainsRune(special, chars[i+1]):
			i++
			start = append(start, chars[i])
		case strings.ContainsRune(special, char): // it may make the character before it optional
			return start[:max(len(start)-1, 0)], false
		default:
			start = append(start, char)
		}
	}
	return start, true
}
