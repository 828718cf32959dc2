package realname

import (
	"cmp"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

// A member is an old object that has a family.
type member struct {
	*manifest.Object
	id     manifest.ID
	family Family
	// created is in seconds, read once since sorting asks for it often.
	created int64
	// user is the first of the current workloads that use it, or zero.
	user manifest.ID
}

func newestFirst(a, b *member) int {
	return cmp.Or(cmp.Compare(b.created, a.created), cmp.Compare(a.id.Name, b.id.Name))
}

// A group is a set of members that the choice of a generation tells apart from the others.
type group struct {
	scope       manifest.ID // the kind and namespace, with no name
	stem, label string
	// A group with a label may be narrowed to the names that have no hash, and to those with one prefix.
	unhashed, hasPrefix bool
	prefix              string
}

// groupsOf returns the groups that an object of a family draws on.
// The first is that of its stem, and the second of its label.
func groupsOf(id manifest.ID, family Family) []group {
	scope, prefix := id, prefixOf(id.Name, family)
	scope.Name = ""
	return []group{
		{scope: scope, stem: family.Stem},
		{scope: scope, label: family.Label},
		{scope: scope, label: family.Label, hasPrefix: true, prefix: prefix},
		{scope: scope, label: family.Label, unhashed: true},
		{scope: scope, label: family.Label, unhashed: true, hasPrefix: true, prefix: prefix},
	}
}

// groups returns those that the member is in.
func (m *member) groups() []group {
	return slices.DeleteFunc(groupsOf(m.id, m.family), func(g group) bool {
		return g.stem+g.label == "" || g.unhashed && m.family.Stem != ""
	})
}

// prefixOf returns what comes before the family's label in a name.
func prefixOf(name string, family Family) string {
	if prefix, _, found := strings.Cut(name, family.Label); found {
		return prefix
	}
	return ""
}

// shortlistLength is enough to tell one candidate from several, and to name some in an error.
const shortlistLength = 6

// Shortlists keep the newest few members under each key. Only those can be chosen, so a choice
// costs the same however many generations there are.
type shortlists[K comparable] map[K][]*member

func (s shortlists[K]) add(key K, m *member) {
	if at, found := slices.BinarySearchFunc(s[key], m, newestFirst); !found && at < shortlistLength {
		list := slices.Insert(s[key], at, m)
		s[key] = list[:min(len(list), shortlistLength)]
	}
}
