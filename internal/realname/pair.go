package realname

import (
	"cmp"
	"fmt"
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
	Guess bool        // another generation had as good a claim
	Err   error
}

// Pair finds among old the previous generation of each desired object that has a family.
// old also holds the workloads whose references are the evidence.
func Pair(desired, old []*manifest.Object, strategy Strategy) map[manifest.ID]Match {
	p := pairing{
		desired: map[manifest.ID]bool{}, old: map[manifest.ID]*manifest.Object{}, members: map[familyKey][]member{},
		newUsers: Users(desired), oldUsers: Users(old),
	}
	families := map[manifest.ID]Family{}
	for _, o := range desired {
		p.desired[o.ID()] = true
		if family := FamilyOf(o); family != (Family{}) {
			families[o.ID()] = family
		}
	}
	for _, o := range old {
		p.add(o)
	}
	matches := map[manifest.ID]Match{}
	for id, family := range families {
		matches[id] = p.match(id, family, strategy)
	}
	return matches
}

// Users maps each object that is referred to onto the objects that refer to it.
func Users(objects []*manifest.Object) map[manifest.ID][]*manifest.Object {
	users := map[manifest.ID][]*manifest.Object{}
	for _, o := range objects {
		for _, ref := range kinds.References(o) {
			users[ref.Target] = append(users[ref.Target], o)
		}
	}
	return users
}

type pairing struct {
	desired            map[manifest.ID]bool
	old                map[manifest.ID]*manifest.Object
	members            map[familyKey][]member
	newUsers, oldUsers map[manifest.ID][]*manifest.Object
}

// A familyKey has a stem or a label where an ID has its name.
type familyKey struct {
	manifest.ID
	byLabel bool
}

type member struct {
	*manifest.Object
	stem string
}

func keysOf(id manifest.ID, family Family) (byStem, byLabel familyKey) {
	byStem, byLabel = familyKey{ID: id}, familyKey{ID: id, byLabel: true}
	byStem.Name, byLabel.Name = family.Stem, family.Label
	return byStem, byLabel
}

func (p *pairing) add(o *manifest.Object) {
	if p.old[o.ID()] != nil {
		return
	}
	p.old[o.ID()] = o
	family := FamilyOf(o)
	byStem, byLabel := keysOf(o.ID(), family)
	for _, key := range []familyKey{byStem, byLabel} {
		if key.Name != "" {
			p.members[key] = append(p.members[key], member{o, family.Stem})
		}
	}
}

// candidates returns the old members of a family, newest first, but for those that the input names in their own right.
func (p *pairing) candidates(id manifest.ID, keys ...familyKey) []member {
	var found []member
	for _, key := range keys {
		found = append(found, p.members[key]...)
	}
	found = keep(found, func(m member) bool { return m.ID() == id || !p.desired[m.ID()] })
	slices.SortFunc(found, func(a, b member) int {
		return cmp.Or(b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	return slices.Compact(found)
}

func (p *pairing) match(id manifest.ID, family Family, strategy Strategy) Match {
	byStem, byLabel := keysOf(id, family)
	var match Match
	switch {
	case strategy == InUse:
		match = p.inUse(id, family, p.candidates(id, byStem, byLabel))
	case family.Label != "":
		match = byStrategy(p.candidates(id, byLabel), strategy)
	default:
		match = byStrategy(p.candidates(id, byStem), strategy)
	}
	if match.Old != nil || match.Err != nil {
		return match
	}
	if same := p.old[id]; same != nil {
		return Match{Old: same, Basis: SameName}
	}
	// The plugin's way in for an object that was applied before it had a generator.
	if plain := p.old[byLabel.ID]; plain != nil && !p.desired[byLabel.ID] {
		return Match{Old: plain, Basis: Sole}
	}
	return Match{}
}

func byStrategy(candidates []member, strategy Strategy) Match {
	switch {
	case len(candidates) == 0:
		return Match{}
	case len(candidates) == 1:
		return Match{Old: candidates[0].Object, Basis: Sole}
	case strategy == Latest:
		return Match{Old: candidates[0].Object, Basis: Newest}
	}
	var names []string
	for _, candidate := range candidates {
		names = append(names, candidate.GetName())
	}
	slices.Sort(names)
	return Match{Err: fmt.Errorf("multiple generations exist (%s) and --target-selection-strategy is error", strings.Join(names, ", "))}
}

func (p *pairing) inUse(id manifest.ID, family Family, candidates []member) Match {
	// A label knows nothing of namePrefix, so it also gathers the generations of another copy of the same base.
	ours := keep(candidates, func(m member) bool { return family.Stem == "" || m.stem == "" || m.stem == family.Stem })
	ours = prefer(ours, func(m member) bool { return prefixOf(m.GetName(), family) == prefixOf(id.Name, family) })
	isSame := func(m member) bool { return m.ID() == id }

	own := func(user *manifest.Object) bool {
		return slices.ContainsFunc(p.newUsers[id], func(o *manifest.Object) bool { return o.ID() == user.ID() })
	}
	if used := p.usedBy(candidates, own); len(used) > 0 {
		used = prefer(used, func(m member) bool { return slices.Contains(ours, m) })
		// While one workload has yet to move, there is a change to show.
		return p.firstUsed(prefer(used, func(m member) bool { return !isSame(m) }), own, OwnWorkload)
	}
	if used := p.usedBy(ours, isCurrent); len(used) > 0 {
		return p.firstUsed(prefer(used, isSame), isCurrent, OtherWorkload)
	}
	if p.old[id] != nil || len(ours) == 0 {
		return Match{}
	}
	match := byStrategy(ours, Latest)
	match.Guess = len(ours) > 1 || prefixOf(ours[0].GetName(), family) != prefixOf(id.Name, family)
	return match
}

// prefixOf returns what stands before the family's label in a name.
func prefixOf(name string, family Family) string {
	if prefix, _, found := strings.Cut(name, family.Label); found {
		return prefix
	}
	return ""
}

// isCurrent leaves out what records the past: a Deployment's old ReplicaSets, their Pods, and Jobs that have ended.
func isCurrent(user *manifest.Object) bool {
	if user.Is(kinds.Job) && manifest.Get[string](user.Object, "status", "completionTime") != "" {
		return false
	}
	return len(user.GetOwnerReferences()) == 0 || kinds.Restarts(user)
}

func (p *pairing) usedBy(members []member, counts func(user *manifest.Object) bool) []member {
	return keep(members, func(m member) bool { return slices.ContainsFunc(p.oldUsers[m.ID()], counts) })
}

func (p *pairing) firstUsed(used []member, counts func(user *manifest.Object) bool, basis Basis) Match {
	users := keep(p.oldUsers[used[0].ID()], counts)
	user := slices.MinFunc(users, func(a, b *manifest.Object) int { return a.ID().Compare(b.ID()) })
	return Match{Old: used[0].Object, Basis: basis, User: user.ID(), Guess: len(used) > 1}
}

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

// prefer keeps the wanted members, if there are any.
func prefer(members []member, wanted func(member) bool) []member {
	if kept := keep(members, wanted); len(kept) > 0 {
		return kept
	}
	return members
}
