package flux

import (
	"cmp"
	"strings"

	"kmt/internal/app"
	"kmt/internal/manifest"
)

// pruning says what Flux does with what an app no longer has.
func (s *spec) pruning() app.Pruning {
	var stale, cascade string
	if !s.Prune {
		stale = "the app has prune: false"
	}
	switch {
	case s.Suspend:
		cascade = "the app is suspended"
	case s.DeletionPolicy == "Orphan":
		cascade = "the app has deletionPolicy: Orphan"
	case s.DeletionPolicy == "" || s.DeletionPolicy == "MirrorPrune":
		cascade = stale
	}
	return app.Pruning{Stale: keeping(stale), Cascade: keeping(cascade), OwnerLabels: []string{ownerName, ownerNamespace}}
}

// keeping spares the objects that are marked and, if there is a reason, all others.
func keeping(reason string) func(*manifest.Object) app.Deletion {
	return func(o *manifest.Object) app.Deletion { return app.Deletion{Kept: cmp.Or(protection(o), reason)} }
}

// protection returns why Flux does not delete an object, or "".
func protection(o *manifest.Object) string {
	return firstMark(o, "prune: disabled", "reconcile: disabled", "ssa: Ignore")
}

// freeze returns why Flux does not update an object, or "".
func freeze(o *manifest.Object) string {
	return firstMark(o, "reconcile: disabled", "ssa: Ignore", "ssa: IfNotPresent")
}

func firstMark(o *manifest.Object, marks ...string) string {
	for _, mark := range marks {
		if key, value, _ := strings.Cut(mark, ": "); hasMark(o, key, value) {
			return "it has " + kustomizeGroup + "/" + mark
		}
	}
	return ""
}
