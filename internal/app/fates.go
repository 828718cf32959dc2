package app

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// A Transition is what to compare for one app, once it is known what its cluster's other apps take over, and what the
// controller deletes.
type Transition struct {
	// Before has the objects that come from another app, and lacks those that go to one.
	Before, After []*manifest.Object
	// Fates are by the IDs in Before.
	Fates map[manifest.ID]diff.Fate
	// Hooks has the phases of each object that is one, on either side.
	Hooks map[manifest.ID]string
	// Waiting says why the controller applies none of it yet.
	Waiting string
}

// A holding is an object, and the app that has it or had it.
type holding struct {
	pair   Pair
	object *manifest.Object
}

// A shift is a change to the apps of one cluster.
type shift struct {
	pairOf map[*App]Pair
	// left are the objects that an app had and has no more. arrived are the reverse.
	left    []holding
	arrived map[Place][]holding
	// holders has an app that still has each object.
	holders map[Place]*App
	// moves has the app that each of some old objects goes to.
	moves map[holding]Pair
	// gone are the Namespaces and CRDs that are deleted, and take objects with them.
	gone map[Place]Deletion
	// doomed names, for each of those, the objects in it that apps still have.
	doomed map[Place][]string
	// isAbandoned says that the entry point's directory is gone.
	isAbandoned bool
	changed     func(files ...string) bool
}

// Transitions returns a way to work out the transition of any app in a group. Any goroutine may call it.
// changed says whether the change touches one of some files, and exists whether the work tree has a directory.
func Transitions(group []Pair, changed func(...string) bool, exists func(dir string) bool) func(Pair) Transition {
	s := &shift{
		pairOf: map[*App]Pair{}, arrived: map[Place][]holding{}, holders: map[Place]*App{}, moves: map[holding]Pair{},
		gone: map[Place]Deletion{}, doomed: map[Place][]string{}, changed: changed,
	}
	for _, p := range group {
		s.pairOf[p.Old], s.pairOf[p.New] = p, p
		s.compare(p)
		if p.New == nil && p.Old.Parent == nil && p.Old.IsDefined() {
			s.isAbandoned = !exists(p.Old.Cluster.Dir)
		}
	}
	delete(s.pairOf, nil)
	s.findMoves()
	s.findGone()
	s.findDoomed(group)
	incoming := map[Pair][]holding{}
	for _, h := range s.left {
		if to, moves := s.moves[h]; moves {
			incoming[to] = append(incoming[to], h)
		}
	}
	return func(p Pair) Transition { return s.transition(p, incoming[p]) }
}

// places takes nil too.
func (a *App) places() map[Place]bool {
	places := map[Place]bool{}
	for _, o := range a.objects() {
		places[a.PlaceOf(o)] = true
	}
	return places
}

func (a *App) objects() []*manifest.Object {
	if a == nil {
		return nil
	}
	return a.Objects
}

func (s *shift) compare(p Pair) {
	if p.New != nil && !p.New.IsRendered() { // what it has is not known
		return
	}
	had, has := p.Old.places(), p.New.places()
	for _, o := range p.Old.objects() {
		if !has[p.Old.PlaceOf(o)] {
			s.left = append(s.left, holding{p, o})
		}
	}
	for _, o := range p.New.objects() {
		if place := p.New.PlaceOf(o); had[place] {
			s.holders[place] = p.New
		} else {
			s.arrived[place] = append(s.arrived[place], holding{p, o})
		}
	}
}

// findMoves pairs what has left with what has arrived. Where there is a choice, identical objects come first.
func (s *shift) findMoves() {
	for _, mustEqual := range []bool{true, false} {
		for _, h := range s.left {
			place := h.pair.Old.PlaceOf(h.object)
			i := slices.IndexFunc(s.arrived[place], func(to holding) bool {
				return !mustEqual || reflect.DeepEqual(h.pair.Old.plain(h.object).Object, to.pair.New.plain(to.object).Object)
			})
			if _, moves := s.moves[h]; !moves && i >= 0 && place.Name != "" {
				s.moves[h] = s.arrived[place][i].pair
				s.arrived[place] = slices.Delete(s.arrived[place], i, i+1)
			}
		}
	}
}

// whyWaiting names the suspended app that holds back a change, if one does.
func (s *shift) whyWaiting(p Pair) string {
	if p.New != nil && p.New.Suspended {
		return p.New.LocalName() + " is suspended"
	}
	// A new definition waits for the parent. New files do not.
	isRedefined := p.Old == nil || p.New == nil || p.Old.Spec != p.New.Spec && !p.readsChange(s.changed)
	if parent := p.Latest().Parent; parent != nil && isRedefined {
		return s.whyWaiting(s.pairOf[parent])
	}
	return ""
}

func (s *shift) transition(p Pair, incoming []holding) Transition {
	t := Transition{Fates: map[manifest.ID]diff.Fate{}, Waiting: s.whyWaiting(p)}
	now := map[Place]*manifest.Object{}
	for _, o := range p.New.objects() {
		t.After, now[p.New.PlaceOf(o)] = append(t.After, p.New.plain(o)), o
	}
	for _, o := range p.Old.objects() {
		h, place := holding{p, o}, p.Old.PlaceOf(o)
		if _, moves := s.moves[h]; moves {
			continue
		}
		var fate diff.Fate
		switch {
		case p.New != nil && p.Old.Destination != p.New.Destination:
			fate = diff.Fate{From: "another cluster", Kept: "the app now goes to another cluster", IsNotUpdated: true}
			if slices.ContainsFunc(t.After, func(now *manifest.Object) bool { return now.ID() == o.ID() }) {
				fate.Risk = "it is also left behind where it was"
			}
		case now[place] != nil && p.Old.Path != p.New.Path:
			fate = diff.Fate{From: p.Old.Path, IsSameApp: true}
		case now[place] == nil:
			d := s.deletionOf(h)
			fate = diff.Fate{Kept: d.Kept, Waiting: d.Waiting, AtOnce: d.AtOnce}
			if fate.Kept == "" {
				fate.Risk = s.riskOfDeleting(h)
			}
		}
		t.Before, t.Fates[o.ID()] = append(t.Before, p.Old.plain(o)), p.updating(fate, o, now[place])
	}
	for _, h := range incoming {
		from, o := h.pair.Old, h.pair.Old.plain(h.object)
		fate := diff.Fate{From: from.Path}
		if from.IsDefined() {
			fate.From = from.LocalName()
			if d := s.deletionOf(h); d.Kept+d.Waiting == "" {
				fate.Risk = RiskOfMove(fate.From)
			}
		}
		t.Before, t.Fates[o.ID()] = append(t.Before, o), p.updating(fate, o, now[from.PlaceOf(o)])
	}
	t.alignNamespaces(p)
	t.Hooks = p.hooks()
	t.number(t.Before, p.Old)
	t.number(t.After, p.New)
	return t
}

// updating adds to a fate how the controller goes from one version of an object to the next, if there is one.
func (p Pair) updating(fate diff.Fate, before, after *manifest.Object) diff.Fate {
	if after == nil {
		return fate
	}
	if p.New.Freeze != nil && p.New.Freeze(after) != "" {
		fate.Risk, fate.IsNotUpdated = "it is not updated, as "+p.New.Freeze(after), true
	} else if p.New.Replaces != nil {
		fate.IfRefused = p.New.Replaces(before, after)
	}
	for old, c := range p.charts {
		if what := c.ReinstallFor(old.Target); what != "" && p.Old.Pruning.Cascade(before).Kept == "" {
			fate.IfRefused = WhyReinstalled(what)
			if before.Is(kinds.Claim) { // the others come back as they were
				fate.Recreated = fate.IfRefused
			}
		}
	}
	return fate
}

// WhyReinstalled takes the result of ReinstallFor.
func WhyReinstalled(what string) string {
	return "the release's " + what + " changes, so Flux uninstalls it"
}

// RiskOfMove is that of an object which leaves an app that prunes.
func RiskOfMove(from string) string {
	return "it is deleted first if " + from + " prunes it before the new app has applied it"
}

// number tells apart the objects that share a generateName, of which the server makes as many, and a hook from another
// object of its name.
func (t *Transition) number(objects []*manifest.Object, a *App) {
	counts, seen := map[manifest.ID]int{}, map[manifest.ID]int{}
	for _, o := range objects {
		counts[o.ID()]++
	}
	for i, o := range objects {
		id := o.ID()
		if counts[id] == 1 || o.GetName() != "" && (a == nil || a.Hook == nil || a.Hook(o) == "") {
			continue
		}
		seen[id]++
		hook := t.Hooks[id]
		objects[i] = o.WithOwnMetadata()
		if o.GetName() != "" {
			hook = a.Hook(o)
			delete(t.Hooks, id)
			objects[i].SetName(fmt.Sprintf("%s(hook %d)", o.GetName(), seen[id]))
		} else if seen[id] > 1 {
			objects[i].SetGenerateName(fmt.Sprintf("%s(%d)", o.GetGenerateName(), seen[id]))
		}
		t.Fates[objects[i].ID()], t.Hooks[objects[i].ID()] = t.Fates[id], hook
	}
}

func (p Pair) hooks() map[manifest.ID]string {
	hooks := map[manifest.ID]string{}
	for _, a := range []*App{p.Old, p.New} {
		for i := 0; a != nil && a.Hook != nil && i < len(a.Objects); i++ {
			hooks[a.Objects[i].ID()] = a.Hook(a.Objects[i])
		}
	}
	return hooks
}

// ShiftsObjects reports whether an object comes to the app or leaves it, and so may concern its cluster's other apps.
// A new generation of a ConfigMap does not.
func (p Pair) ShiftsObjects() bool {
	lasting := func(a *App) map[Place]bool {
		places := map[Place]bool{}
		for _, o := range a.objects() {
			place := a.PlaceOf(o)
			if stem, isGenerated := realname.Generated(o); isGenerated {
				place.Name = stem
			}
			places[place] = true
		}
		return places
	}
	return (p.New == nil || p.New.IsRendered()) && !slices.Equal(p.Old.objects(), p.New.objects()) &&
		!maps.Equal(lasting(p.Old), lasting(p.New))
}

func (s *shift) riskOfDeleting(h holding) string {
	var risks []string
	if container, is := h.pair.Old.container(h.object); is && s.doomed[container] != nil {
		risks = append(risks, "deleting it also deletes what apps still have: "+diag.Some(s.doomed[container], 8))
	}
	if other := s.holders[h.pair.Old.PlaceOf(h.object)]; other != nil && other.IsDefined() {
		risks = append(risks, other.LocalName()+" still has it, and creates it again if this app prunes it")
	}
	if now := h.pair.New; now != nil && now.Omitted != "" && now.Omitted != h.pair.Old.Omitted {
		risks = append(risks, "it stays if the part of the app that is not rendered has it")
	}
	return strings.Join(risks, "; ")
}

// alignNamespaces gives an old cluster-scoped object the namespace that its new version was given. The server ignores
// both, so the two are one object.
func (t *Transition) alignNamespaces(p Pair) {
	if p.New == nil {
		return
	}
	ids := map[Place]manifest.ID{}
	for _, o := range t.After {
		ids[p.New.PlaceOf(o)] = o.ID()
	}
	for i, o := range t.Before {
		if id, found := ids[p.New.PlaceOf(o)]; found && id != o.ID() {
			t.Before[i], t.Fates[id] = o.WithOwnMetadata(), t.Fates[o.ID()]
			t.Before[i].SetNamespace(id.Namespace)
		}
	}
}

// plain returns an object without the labels and annotations that only say which app has it.
func (a *App) plain(o *manifest.Object) *manifest.Object {
	owners := map[string][]string{"labels": a.Pruning.OwnerLabels, "annotations": a.Pruning.OwnerAnnotations}
	if len(a.Pruning.OwnerLabels)+len(a.Pruning.OwnerAnnotations) == 0 {
		return o
	}
	metadata := maps.Clone(manifest.Get[manifest.Fields](o.Object, "metadata"))
	for field, keys := range owners {
		if pairs, isMapping := metadata[field].(manifest.Fields); isMapping && keys != nil {
			pairs = maps.Clone(pairs)
			maps.DeleteFunc(pairs, func(key string, _ any) bool { return slices.Contains(keys, key) })
			metadata[field] = pairs
			if len(pairs) == 0 {
				delete(metadata, field)
			}
		}
	}
	plain := o.WithFields(maps.Clone(o.Object))
	plain.Object["metadata"] = metadata
	return plain
}
