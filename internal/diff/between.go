package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/parallel"
	"kmt/internal/realname"
)

// Pairing says how Between finds each new object's counterpart.
type Pairing struct {
	NoPair   bool // by name alone
	Strategy realname.Strategy
	// AcrossNamespaces also pairs what is left over with its only namesake in another namespace.
	AcrossNamespaces bool
	// Selector, if set, keeps the pairs of which either side matches.
	Selector labels.Selector
	// Kinds says where custom resources name other objects, and which have pods.
	Kinds kinds.Table
}

// A pair is an object and what it is compared with. One side may be nil.
type pair struct {
	before, after *manifest.Object
	match         realname.Match
}

// Between returns the changes from one set of manifests to another: the new objects in order, then the removed ones.
func Between(before, after []*manifest.Object, opts Options) []Change {
	failures := map[manifest.ID]error{}
	before, after = distinct(before, failures), distinct(after, failures)
	if opts.Around == nil {
		opts.Around = NewSurroundings(opts.Kinds, func() []Neighbour { return Neighbours(before, after) })
	}
	var changes []Change
	for _, p := range opts.pairs(before, after) {
		if !opts.Selects(p.before) && !opts.Selects(p.after) {
			continue
		}
		o := cmp.Or(p.after, p.before)
		c := newChange(o, p.match)
		_, err := parallel.Try(func() (*Change, error) {
			c.between(p.before, p.after, opts)
			return &c, nil
		})
		err = errors.Join(err, failures[o.ID()], p.match.Err)
		if p.before != nil && p.before.ID() != o.ID() {
			err = errors.Join(err, failures[p.before.ID()])
		}
		if err != nil {
			c.Action, c.Error = Failed, mask.Tokens(opts.redactor(p.before, p.after)(err.Error()))
		}
		changes = append(changes, c)
	}
	markNamesakes(changes)
	findRestarts(changes, opts.Kinds, func(int) bool { return false })
	return changes
}

// between fills in the change of one pair.
func (c *Change) between(before, after *manifest.Object, opts Options) {
	var fate Fate
	if before != nil {
		fate = opts.Fates[before.ID()]
	}
	isUpdate := before != nil && after != nil && before.ID() == after.ID()
	refusal, synced := "", [2]*manifest.Object{before, after}
	if isUpdate && opts.Refusal != nil && !fate.IsNotUpdated && !same(before, after) {
		synced = [2]*manifest.Object{opts.synced(before), opts.synced(after)}
		refusal = mask.Tokens(opts.Refusal(synced[0], synced[1], opts.Around))
	}
	opts.KeepUnchanged = opts.KeepUnchanged || refusal != "" || isUpdate && fate.Recreated != ""
	c.compare(before, after, opts)
	c.Hook = opts.Hooks[cmp.Or(after, before).ID()]
	c.meet(fate)
	if isUpdate {
		c.heedRefusal(refusal, fate)
	}
	if !fate.IsNotUpdated || c.Action == Removed {
		c.findConsequences(before, after, opts.Kinds, opts.Around)
		if c.Action == Changed && (setsReplicas(synced[0]) || setsReplicas(synced[1])) {
			c.findReset(after, opts.Kinds, opts.Around)
		}
	}
}

// synced returns an object without its Unsynced fields.
func (o Options) synced(object *manifest.Object) *manifest.Object {
	if o.Unsynced == nil {
		return object
	}
	paths := o.Unsynced(object)
	if paths != nil {
		object = object.Clone()
	}
	for _, path := range slices.Backward(paths) { // a later item first, so that the others keep their places
		path.Remove(object.Object)
	}
	return object
}

func markNamesakes(changes []Change) {
	counts := map[manifest.ID]int{}
	bare := func(id manifest.ID) manifest.ID { return manifest.ID{Group: id.Group, Kind: id.Kind, Name: id.Name} }
	for _, c := range changes {
		counts[bare(c.ID)]++
	}
	for i, c := range changes {
		changes[i].HasNamesake = counts[bare(c.ID)] > 1
	}
}

// NoMatch returns the error for a Selector that selects nothing.
func (p Pairing) NoMatch() error { return fmt.Errorf("no object matches the selector %s", p.Selector) }

// Selects reports whether an object exists and matches the Selector.
func (p Pairing) Selects(o *manifest.Object) bool {
	return o != nil && (p.Selector == nil || o.Matches(p.Selector))
}

// distinct keeps the first of each object, and records a failure for any that comes again.
func distinct(objects []*manifest.Object, failures map[manifest.ID]error) []*manifest.Object {
	var kept []*manifest.Object
	copies := map[manifest.ID][]*manifest.Object{}
	for _, o := range objects {
		if copies[o.ID()] == nil {
			kept = append(kept, o)
		}
		copies[o.ID()] = append(copies[o.ID()], o)
	}
	for id, all := range copies {
		if len(all) == 1 {
			continue
		}
		err := manifest.Duplicate(all...)
		if all[0].GetName() == "" {
			err = fmt.Errorf("%w, with one generateName", err)
		}
		other := failures[id]
		if other == nil || other.Error() != err.Error() { // both sides of a review have the same places
			failures[id] = errors.Join(other, err)
		}
	}
	return kept
}

func (p Pairing) pairs(before, after []*manifest.Object) []pair {
	byID := map[manifest.ID]*manifest.Object{}
	for _, o := range before {
		byID[o.ID()] = o
	}
	var matches map[manifest.ID]realname.Match
	if !p.NoPair {
		matches = realname.Pair(after, before, p.Strategy, p.Kinds)
	}
	pairs := make([]pair, len(after))
	taken := map[*manifest.Object]bool{}
	for i, o := range after {
		match := matches[o.ID()]
		pairs[i] = pair{before: cmp.Or(match.Old, byID[o.ID()]), after: o, match: match}
		taken[pairs[i].before], taken[byID[o.ID()]] = true, true
	}
	if p.AcrossNamespaces && !p.NoPair {
		pairNamesakes(pairs, before, taken)
	}
	for _, o := range before {
		if !taken[o] {
			pairs = append(pairs, pair{before: o})
		}
	}
	return pairs
}

// pairNamesakes pairs the objects that are left over where, namespace and hash aside, each side has just one of a name.
func pairNamesakes(pairs []pair, before []*manifest.Object, taken map[*manifest.Object]bool) {
	nameOf := func(o *manifest.Object) manifest.ID {
		id, family := o.ID(), realname.FamilyOf(o)
		id.Namespace, id.Name = "", cmp.Or(family.Label, family.Stem, id.Name)
		return id
	}
	olds, news := map[manifest.ID][]*manifest.Object{}, map[manifest.ID][]*pair{}
	for _, o := range before {
		if !taken[o] {
			olds[nameOf(o)] = append(olds[nameOf(o)], o)
		}
	}
	for i, p := range pairs {
		if p.before == nil {
			news[nameOf(p.after)] = append(news[nameOf(p.after)], &pairs[i])
		}
	}
	for name, old := range olds {
		unpaired := news[name]
		if len(old) == 1 && len(unpaired) == 1 && old[0].GetNamespace() != unpaired[0].after.GetNamespace() {
			unpaired[0].before, taken[old[0]] = old[0], true
		}
	}
}
