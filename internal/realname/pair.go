package realname

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A Strategy says how to choose among several generations.
type Strategy string

// The strategies. The last two are the realname-diff plugin's.
const (
	InUse  Strategy = ""
	Only   Strategy = "error"
	Latest Strategy = "latest"
)

// A Basis is the evidence on which a generation was chosen.
type Basis int

// The bases, strongest first.
const (
	NoMatch     Basis = iota
	OwnWorkload       // a workload that uses the new generation uses this one now
	OtherWorkload
	SameName
	Sole // there is no other
	Newest
)

// A Match is the generation that an object is compared with.
type Match struct {
	Old   *manifest.Object
	Basis Basis
	User  manifest.ID // the workload, if the basis is one
	Guess bool        // another generation matched equally well
	Err   error
}

// Pair finds among old the previous generation of each desired object that has a family.
// old also holds the workloads whose references are the evidence.
func Pair(desired, old []*manifest.Object, strategy Strategy, known kinds.Table) map[manifest.ID]Match {
	p := pairing{
		desired: map[manifest.ID]bool{}, old: map[manifest.ID]*member{}, uses: map[use]bool{},
		known: known, newUsers: Users(desired, known),
		newest: shortlists[group]{}, newestInUse: shortlists[group]{}, newestOfUser: shortlists[userGroup]{},
	}
	families := map[manifest.ID]Family{}
	for _, o := range desired {
		p.desired[o.ID()] = true
		if family := FamilyOf(o); family != (Family{}) {
			families[o.ID()] = family
		}
	}
	oldUsers := Users(old, known)
	for _, o := range old {
		p.add(o, oldUsers[o.ID()])
	}
	matches := map[manifest.ID]Match{}
	for id, family := range families {
		matches[id] = p.match(id, family, strategy)
	}
	return matches
}

// Users maps each object that is referred to onto the objects that refer to it.
func Users(objects []*manifest.Object, known kinds.Table) map[manifest.ID][]*manifest.Object {
	users := map[manifest.ID][]*manifest.Object{}
	for _, o := range objects {
		for _, ref := range known.References(o) {
			users[ref.Target] = append(users[ref.Target], o)
		}
	}
	return users
}

type pairing struct {
	known    kinds.Table
	desired  map[manifest.ID]bool
	old      map[manifest.ID]*member
	newUsers map[manifest.ID][]*manifest.Object
	uses     map[use]bool

	// These leave out the members that the input names in their own right.
	newest, newestInUse shortlists[group]
	newestOfUser        shortlists[userGroup]
}

// A use is an old workload's reference to an old generation.
type use struct{ user, used manifest.ID }

// A userGroup is the part of a group that one old workload refers to.
type userGroup struct {
	user manifest.ID
	group
}

func (p *pairing) add(o *manifest.Object, users []*manifest.Object) {
	if p.old[o.ID()] != nil {
		return
	}
	m := &member{Object: o, id: o.ID(), family: FamilyOf(o), created: o.GetCreationTimestamp().Unix()}
	p.old[m.id] = m
	groups := m.groups()
	if len(groups) == 0 {
		return
	}
	if p.desired[m.id] {
		groups = nil
	}
	for _, user := range users {
		id := user.ID()
		p.uses[use{id, m.id}] = true
		if p.isCurrent(user) && (m.user == manifest.ID{} || id.Compare(m.user) < 0) {
			m.user = id
		}
		for _, g := range groups {
			p.newestOfUser.add(userGroup{id, g}, m)
		}
	}
	for _, g := range groups {
		p.newest.add(g, m)
		if m.user != (manifest.ID{}) {
			p.newestInUse.add(g, m)
		}
	}
}

// itself returns the old object of that very name, if it is in one of the groups.
func (p *pairing) itself(id manifest.ID, groups []group) []*member {
	same := p.old[id]
	if same != nil && slices.ContainsFunc(same.groups(), func(g group) bool { return slices.Contains(groups, g) }) {
		return []*member{same}
	}
	return nil
}

// candidates returns the members of the groups that id could be compared with, newest first.
func (p *pairing) candidates(id manifest.ID, groups ...group) []*member {
	found := p.itself(id, groups)
	for _, g := range groups {
		found = slices.Concat(found, p.newest[g], p.newestInUse[g])
	}
	slices.SortFunc(found, newestFirst)
	return slices.Compact(found)
}

func (p *pairing) match(id manifest.ID, family Family, strategy Strategy) Match {
	groups := groupsOf(id, family)
	var match Match
	switch {
	case strategy == InUse:
		match = p.inUse(id, family, groups)
	case family.Label != "":
		match = byStrategy(p.candidates(id, groups[1]), strategy)
	default:
		match = byStrategy(p.candidates(id, groups[0]), strategy)
	}
	if match.Old != nil || match.Err != nil {
		return match
	}
	if same := p.old[id]; same != nil {
		return Match{Old: same.Object, Basis: SameName}
	}
	// The plugin's way in for an object that was applied before it had a generator.
	id.Name = family.Label
	if plain := p.old[id]; plain != nil && !p.desired[id] {
		return Match{Old: plain.Object, Basis: Sole}
	}
	return Match{}
}

func byStrategy(candidates []*member, strategy Strategy) Match {
	switch {
	case len(candidates) == 0:
		return Match{}
	case len(candidates) == 1:
		return Match{Old: candidates[0].Object, Basis: Sole}
	case strategy == Latest:
		return Match{Old: candidates[0].Object, Basis: Newest}
	}
	var names []string
	for _, candidate := range candidates[:min(len(candidates), shortlistLength-1)] {
		names = append(names, candidate.id.Name)
	}
	slices.Sort(names)
	if len(names) < len(candidates) {
		names = append(names, "and more")
	}
	return Match{Err: fmt.Errorf("multiple generations exist (%s) and --target-selection-strategy is error",
		strings.Join(names, ", "))}
}

func (p *pairing) inUse(id manifest.ID, family Family, groups []group) Match {
	// A label knows nothing of namePrefix, so it also gathers the generations of another copy of the same base.
	sameStem := func(m *member) bool { return family.Stem == "" || m.family.Stem == "" || m.family.Stem == family.Stem }
	samePrefix := func(m *member) bool { return prefixOf(m.id.Name, family) == prefixOf(id.Name, family) }
	ours := prefer(keep(p.candidates(id, groups...), sameStem), samePrefix)
	isSame := func(m *member) bool { return m.id == id }

	if ownUsers := p.ownUsers(id, groups); len(ownUsers) > 0 {
		used := slices.SortedFunc(maps.Keys(ownUsers), newestFirst)
		used = prefer(used, func(m *member) bool { return sameStem(m) && (samePrefix(m) || !samePrefix(ours[0])) })
		// While one workload has yet to move, there is a change to show.
		used = prefer(used, func(m *member) bool { return !isSame(m) })
		return Match{Old: used[0].Object, Basis: OwnWorkload, User: ownUsers[used[0]], Guess: len(used) > 1}
	}
	if used := prefer(keep(ours, func(m *member) bool { return m.user != manifest.ID{} }), isSame); len(used) > 0 {
		return Match{Old: used[0].Object, Basis: OtherWorkload, User: used[0].user, Guess: len(used) > 1}
	}
	if p.old[id] != nil || len(ours) == 0 {
		return Match{}
	}
	match := byStrategy(ours, Latest)
	match.Guess = len(ours) > 1 || !samePrefix(ours[0])
	return match
}

// ownUsers gives, for each candidate that has one, the first workload that uses it now and is going to use id.
func (p *pairing) ownUsers(id manifest.ID, groups []group) map[*member]manifest.ID {
	first := map[*member]manifest.ID{}
	for _, o := range p.newUsers[id] {
		user := o.ID()
		var used []*member
		if p.uses[use{user, id}] {
			used = p.itself(id, groups)
		}
		for _, g := range groups {
			used = append(used, p.newestOfUser[userGroup{user, g}]...)
		}
		for _, m := range used {
			if earlier, found := first[m]; !found || user.Compare(earlier) < 0 {
				first[m] = user
			}
		}
	}
	return first
}

// isCurrent leaves out what records the past: a Deployment's old ReplicaSets, their Pods, and Jobs that have ended.
func (p *pairing) isCurrent(user *manifest.Object) bool {
	if user.Is(kinds.Job) && manifest.Get[string](user.Object, "status", "completionTime") != "" {
		return false
	}
	return len(user.GetOwnerReferences()) == 0 || p.known.Restarts(user)
}

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

// prefer keeps the wanted members, if there are any.
func prefer(members []*member, wanted func(*member) bool) []*member {
	if kept := keep(members, wanted); len(kept) > 0 {
		return kept
	}
	return members
}
