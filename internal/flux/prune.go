package flux

import (
	"strings"

	"kmt/internal/app"
	"kmt/internal/manifest"
)

// pruning says what Flux does with what an app no longer has.
func (s *spec) pruning() app.Pruning {
	p := app.Pruning{Protection: protection, OwnerLabels: []string{ownerName, ownerNamespace}}
	if !s.Prune {
		p.Stale = "the app has prune: false"
	}
	switch {
	case s.Suspend:
		p.Cascade = "the app is suspended"
	case s.DeletionPolicy == "Orphan":
		p.Cascade = "the app has deletionPolicy: Orphan"
	case s.DeletionPolicy == "" || s.DeletionPolicy == "MirrorPrune":
		p.Cascade = p.Stale
	}
	return p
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
