package app

import "kmt/internal/manifest"

// A Deletion is what a controller does with an object that it is no longer to have. At most one reason is set.
// The zero value is a deletion that needs no words.
type Deletion struct {
	// Kept is set if the object stays, Waiting if a person must act first, and AtOnce if it goes by itself.
	Kept, Waiting, AtOnce string
	// IsAssumed says that AtOnce depends on something outside the repository.
	IsAssumed bool
}

// Pruning says what the controller of an app deletes. A nil function deletes everything.
type Pruning struct {
	// Stale is for an object that the app no longer renders, and Cascade for each of its objects when the app goes.
	Stale, Cascade func(*manifest.Object) Deletion
	// Unowned, if set, returns why an object that the app has now would stay in any case, or "".
	Unowned func(*manifest.Object) string
	// OwnerLabels and OwnerAnnotations are the keys by which it marks an object as the app's.
	OwnerLabels, OwnerAnnotations []string
}

func (s *shift) deletionOf(h holding) Deletion {
	old, ask := h.pair.Old, func(policy func(*manifest.Object) Deletion) Deletion {
		if policy == nil {
			return Deletion{}
		}
		return policy(h.object)
	}
	var own Deletion
	switch {
	case old.Pruning.Unowned != nil && old.Pruning.Unowned(h.object) != "":
		own.Kept = old.Pruning.Unowned(h.object)
	case h.pair.New != nil:
		own = ask(h.pair.New.Pruning.Stale)
	default:
		own = s.afterItsApp(old, ask(old.Pruning.Cascade))
	}
	for _, container := range old.PlaceOf(h.object).containers() {
		if d, isGone := s.gone[container]; isGone && (own.Kept != "" || own.Waiting != "" && d.Waiting == "") {
			own = Deletion{Waiting: d.Waiting}
		}
	}
	return own
}

// afterItsApp returns what becomes of an object of an app that has gone, given what deleting the app would do.
func (s *shift) afterItsApp(old *App, cascade Deletion) Deletion {
	var definition Deletion
	if old.Parent != nil {
		definition = s.deletionOf(holding{s.pairOf[old.Parent], old.Definition})
	}
	switch {
	case s.isAbandoned:
		return Deletion{Kept: "the path that the cluster syncs is gone, so Flux stops"}
	case definition.Kept != "":
		return Deletion{Kept: "the app's " + string(old.Kind) + " is left behind"}
	case definition.Waiting != "" && cascade.Kept == "":
		return Deletion{Waiting: "it is deleted with its " + string(old.Kind) + ", which waits for a manual prune"}
	case definition.IsAssumed && cascade.AtOnce != "":
		return Deletion{AtOnce: cascade.AtOnce + ", if the entry point is pruned", IsAssumed: true}
	}
	return cascade
}
