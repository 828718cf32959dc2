package flux

import (
	"cmp"
	"strings"

	"kmt/internal/app"
	"kmt/internal/helm"
	"kmt/internal/kinds"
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
	return app.Pruning{Stale: keeping(stale), Cascade: keeping(cascade), OwnerLabels: []string{OwnerName, OwnerNamespace}}
}

// keeping spares the objects that are marked and, if there is a reason, all others.
func keeping(reason string) func(*manifest.Object) app.Deletion {
	return func(o *manifest.Object) app.Deletion { return app.Deletion{Kept: cmp.Or(protection(o), reason)} }
}

// protection returns why Flux does not delete an object, or "".
func protection(o *manifest.Object) string {
	return cmp.Or(firstMark(o, "prune: disabled"), exclusion(o))
}

// exclusion returns why Flux does not touch an object at all, or "".
func exclusion(o *manifest.Object) string { return firstMark(o, "reconcile: disabled", "ssa: Ignore") }

// freeze returns why Flux does not update an object, or "".
func freeze(o *manifest.Object) string {
	return cmp.Or(exclusion(o), firstMark(o, "ssa: IfNotPresent"))
}

// WhyForced returns why Flux deletes an object and creates it again if the server refuses its update, or "".
// before may be nil.
func WhyForced(appForces bool, before, after *manifest.Object) string {
	if appForces {
		return "the app has force: true"
	}
	return cmp.Or(firstMark(after, "force: enabled"), firstMark(cmp.Or(before, after), "force: enabled"))
}

func firstMark(o *manifest.Object, marks ...string) string {
	for _, mark := range marks {
		if key, value, _ := strings.Cut(mark, ": "); HasMark(o, key, value) {
			return "it has " + kustomizeGroup + "/" + mark
		}
	}
	return ""
}

func (r *release) installsCRDs() bool {
	return !r.Install.SkipCRDs && r.Install.CRDs != "Skip" || cmp.Or(r.Upgrade.CRDs, "Skip") != "Skip"
}

// freeze returns why an upgrade does not update an object, or "".
func (r *release) freeze(o *manifest.Object) string {
	if r.Upgrade.CRDs != "CreateReplace" && o.Is(kinds.CRD) && r.crds[o.GetName()] {
		return "it is in the chart's crds directory, and upgrade.crds is not CreateReplace"
	}
	return ""
}

// pruning says what helm does with what a release no longer has.
func (r *release) pruning() app.Pruning {
	stale := func(o *manifest.Object) app.Deletion {
		switch {
		case helm.HookOf(o) != "":
			return app.Deletion{Kept: "helm does not delete a hook with its release"}
		case strings.EqualFold(strings.TrimSpace(o.Annotation("helm.sh/resource-policy")), "keep"):
			return app.Deletion{Kept: "it has helm.sh/resource-policy: keep"}
		}
		return app.Deletion{}
	}
	cascade := stale
	if r.Suspend {
		cascade = func(*manifest.Object) app.Deletion { return app.Deletion{Kept: "the HelmRelease is suspended"} }
	}
	unowned := func(o *manifest.Object) string {
		if o.Is(kinds.CRD) && r.crds[o.GetName()] {
			return "helm deletes nothing from a chart's crds directory"
		}
		return ""
	}
	return app.Pruning{Stale: stale, Cascade: cascade, OwnerLabels: releaseOwners, Unowned: unowned}
}
