package argocd

import (
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// list returns the items of an annotation, which commas part.
func list(o *manifest.Object, annotation string) []string {
	return strings.FieldsFunc(o.Annotation(annotation), func(r rune) bool { return r == ',' || r == ' ' })
}

// helmPhases has the hooks of Helm that Argo CD runs as its own.
var helmPhases = map[string]string{
	"pre-install": "PreSync", "pre-upgrade": "PreSync", "post-install": "PostSync", "post-upgrade": "PostSync",
	"pre-delete": "PreDelete", "post-delete": "PostDelete",
}

// HookOf returns the phases in which an object is run, Skip if it is never applied, or "".
func HookOf(o *manifest.Object) string {
	const own, helms = "argocd.argoproj.io/hook", "helm.sh/hook"
	if o.Annotation(own) == "" && (o.Annotation(helms) == "" || o.Annotation(helms) == "crd-install") {
		return ""
	}
	phases := slices.DeleteFunc(list(o, own), func(phase string) bool {
		return !slices.Contains([]string{"PreSync", "Sync", "PostSync", "SyncFail", "PreDelete", "PostDelete", "Skip"}, phase)
	})
	for i, hooks := 0, list(o, helms); o.Annotation(own) == "" && i < len(hooks); i++ {
		if phase := helmPhases[hooks[i]]; phase != "" && !slices.Contains(phases, phase) {
			phases = append(phases, phase)
		}
	}
	if len(phases) == 0 {
		return "Skip"
	}
	return strings.Join(phases, ", ")
}

// SyncOptions returns those of an object's own annotation.
func SyncOptions(o *manifest.Object) []string { return list(o, "argocd.argoproj.io/sync-options") }

// syncOption returns the value of one, and words for where it is set. The object's own wins.
func (n *node) syncOption(o *manifest.Object, name string) (value, words string) {
	places := [][]string{SyncOptions(o), nil}
	if n.spec.SyncPolicy != nil {
		places[1] = n.spec.SyncPolicy.SyncOptions
	}
	for i, options := range places {
		for _, option := range options {
			if value, found := strings.CutPrefix(option, name+"="); found {
				return value, []string{"it", "the app"}[i] + " has " + option
			}
		}
	}
	return "", ""
}

func (n *node) pruning() app.Pruning {
	return app.Pruning{
		Stale: n.stale, Cascade: n.cascade,
		OwnerLabels: n.settings.ownerLabels(), OwnerAnnotations: n.settings.ownerAnnotations(),
	}
}

func (n *node) stale(o *manifest.Object) app.Deletion {
	const manual = "for a manual prune, as "
	isSet := func(flag *bool) bool { return flag != nil && *flag }
	option, words := n.syncOption(o, "Prune")
	switch policy := n.spec.SyncPolicy; {
	case HookOf(o) != "" && o.Annotation("argocd.argoproj.io/hook") != "Skip":
		return app.Deletion{Kept: "Argo CD does not prune a hook"}
	case option == "false":
		return app.Deletion{Kept: words}
	case policy == nil || policy.Automated == nil || policy.Automated.Enabled != nil && !*policy.Automated.Enabled:
		return app.Deletion{Waiting: manual + "the app has no automated sync"}
	case !isSet(policy.Automated.Prune):
		return app.Deletion{Waiting: manual + "the app lacks automated.prune"}
	case len(n.Objects) == 0 && n.Omitted == "" && !isSet(policy.Automated.AllowEmpty):
		return app.Deletion{Waiting: manual + "the app is now empty, and lacks automated.allowEmpty"}
	case option == "confirm":
		return app.Deletion{Waiting: "for confirmation, as " + words}
	}
	return app.Deletion{AtOnce: "the app has automated.prune"}
}

// replaces returns why Argo CD deletes an object and creates it again if it cannot be updated, or "".
func (n *node) replaces(before, after *manifest.Object) string {
	isOn := func(name string) bool {
		value, _ := n.syncOption(after, name)
		return value == "true"
	}
	switch isForced := slices.Contains(slices.Concat(SyncOptions(before), SyncOptions(after)), "Force=true"); {
	case isForced && (isOn("Replace") || !isOn("ServerSideApply")):
		return "it has the sync option Force=true"
	case after.Object["roleRef"] != nil && !isOn("Replace") && !isOn("ServerSideApply"):
		return "Argo CD reconciles RBAC"
	}
	return ""
}

func (n *node) hasFinalizer() bool {
	return slices.ContainsFunc(n.def.GetFinalizers(), func(name string) bool {
		return name == api.Finalizer || name == api.Finalizer+"/foreground" || name == api.Finalizer+"/background"
	})
}

func (n *node) cascade(o *manifest.Object) app.Deletion {
	switch option, words := n.syncOption(o, "Delete"); {
	case !n.hasFinalizer() && n.parent.preserves:
		return app.Deletion{Kept: "the ApplicationSet has preserveResourcesOnDeletion"}
	case !n.hasFinalizer():
		return app.Deletion{Kept: "the Application has no resources finalizer"}
	case option == "false":
		return app.Deletion{Kept: words}
	case slices.Contains(list(o, "helm.sh/resource-policy"), "keep"):
		return app.Deletion{Kept: "it has helm.sh/resource-policy: keep"}
	case o.Is(kinds.CRD):
		return app.Deletion{Kept: "Argo CD deletes no CRD with an app"}
	case option == "confirm":
		return app.Deletion{Waiting: "for confirmation, as " + words}
	}
	return app.Deletion{AtOnce: "the Application has the resources finalizer"}
}

// byHand is for the objects of a holder. An app that renders its own definition prunes that too.
func (p *pass) byHand(o *manifest.Object) app.Deletion {
	for _, root := range p.top.children {
		isItself := func(own *object) bool { return own.ID() == root.ID }
		if root.Definition == o && root.spec != nil && slices.ContainsFunc(root.held, isItself) {
			return root.stale(o)
		}
	}
	if kindOf(o) == "" {
		return app.Deletion{}
	}
	return app.Deletion{AtOnce: "if whatever applies the entry point prunes it", IsAssumed: true}
}

// setPruning is for an ApplicationSet. Kubernetes deletes its Applications with it, unless a finalizer lets the
// controller disown them first.
func (n *node) setPruning(spec *api.SetSpec) app.Pruning {
	n.preserves = spec.SyncPolicy.PreserveResourcesOnDeletion
	stale := app.Deletion{AtOnce: "the ApplicationSet no longer generates it"}
	cascade := app.Deletion{AtOnce: "it belongs to the ApplicationSet"}
	if policy := spec.SyncPolicy.ApplicationsSync; policy == "create-only" || policy == "create-update" {
		stale = app.Deletion{Kept: "the ApplicationSet has applicationsSync: " + policy}
		if n.hasFinalizer() {
			cascade = stale
		}
	}
	return app.Pruning{
		Stale:   func(*manifest.Object) app.Deletion { return stale },
		Cascade: func(*manifest.Object) app.Deletion { return cascade },
	}
}

// setFreeze returns nil for an ApplicationSet that updates its Applications.
func setFreeze(spec *api.SetSpec) func(*manifest.Object) string {
	if policy := spec.SyncPolicy.ApplicationsSync; policy == "create-only" || policy == "create-delete" {
		return func(*manifest.Object) string { return "the ApplicationSet has applicationsSync: " + policy }
	}
	return nil
}
