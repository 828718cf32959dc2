package predict

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kmt/internal/app"
	"kmt/internal/argocd"
	"kmt/internal/argocd/api"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

const (
	argoManager = "argocd-controller"
	argoHook    = "argocd.argoproj.io/hook"
	rbacV1      = "rbac.authorization.k8s.io/v1"
)

// An application applies as a sync of Argo CD does.
type application struct {
	*owner
	settings argoSettings
	tracking func() tracking
}

func newApplication(ctx context.Context, o *owner) *application {
	a := &application{owner: o, settings: o.p.argoSettings(ctx)}
	o.live, o.isGone = o.p.getDefinition(ctx, api.ApplicationKind, cmp.Or(o.namespace, a.settings.namespace), o.name)
	o.define(argocd.DescribeApplication)
	a.tracking = sync.OnceValue(a.findTracking)
	return a
}

func (a *application) start(context.Context) error {
	if a.hasOption("CreateNamespace=true") {
		a.willCreate(manifest.Get[string](a.spec("destination", "namespace")))
	}
	return nil
}

// inventory is what Argo CD found by its tracking when it last looked.
func (a *application) inventory(context.Context) (ids []manifest.ID, found bool) {
	for _, resource := range manifest.Get[[]any](a.status("resources")) {
		get := func(key string) string { return manifest.Get[string](resource, key) }
		ids = append(ids, manifest.ID{Group: get("group"), Kind: get("kind"), Namespace: get("namespace"), Name: get("name")})
	}
	return ids, ids != nil
}

// hasOption reports whether the app has a sync option.
func (a *application) hasOption(option string) bool {
	return slices.Contains(manifest.Get[[]any](a.spec("syncPolicy", "syncOptions")), any(option))
}

func (a *application) prepare(ctx context.Context, it *item) {
	own := argocd.SyncOptions(it.Desired)
	// Replace and Force count on the live object too.
	either := own
	if it.Live != nil {
		either = slices.Concat(own, argocd.SyncOptions(it.Live))
	}
	if a.p.opts.Method.ServerSide == nil {
		a.chooseMethod(it, own, either)
	}
	// Argo CD asks the server for no strict validation, whatever Validate says, and a server-side apply is strict anyway.
	it.plan.isLax = true
	it.plan.takesOver = func(e ownerEntry) bool {
		return e.isClientSide() || !e.isApply() && e.manager == kubectlClientSide &&
			!a.hasOption("ClientSideApplyMigration=false")
	}
	switch isForced := slices.Contains(either, "Force=true"); {
	case isForced && it.Method.ServerSide:
		it.Err = errors.New("the sync option Force=true cannot go with ServerSideApply=true")
	case isForced && it.Method.Replace && !it.Desired.Is(kinds.CRD) && !it.Desired.Is(kinds.Namespace):
		it.plan.ifChanged = "it has the sync options Force=true and Replace=true"
	case isForced && !it.Method.Replace:
		it.plan.ifRefused = "it has the sync option Force=true"
	}
	a.planReconcile(it)
	it.Transient = it.Method.Replace && it.Desired.GetName() == ""
	a.planHook(it)
	a.planIgnores(ctx, it)
}

// planReconcile is for kubectl auth reconcile, which comes before an apply. What else that adds, the apply removes
// again.
func (*application) planReconcile(it *item) {
	why := cmp.Or(it.changedField("roleRef", "name"), it.changedField("roleRef", "kind"))
	if why == "" || it.Method.Replace || it.Desired.GetAPIVersion() != rbacV1 {
		return
	}
	it.plan.ifChanged = "Argo CD reconciles RBAC, and " + why
	if it.Method.ServerSide {
		it.Note(diff.Warning, nil, "releases of Argo CD after 3.4 do not reconcile RBAC under ServerSideApply=true, and fail")
	}
}

// chooseMethod goes by the sync options. Where the app's own are not known, the live object shows them.
func (a *application) chooseMethod(it *item, own, either []string) {
	serverSide, replace := it.Method.ServerSide, it.Method.Replace
	if a.definition != nil {
		serverSide, replace = a.hasOption("ServerSideApply=true"), a.hasOption("Replace=true")
	} else if live := it.liveOrPrevious(); live == nil || it.claim.method.Tool != diff.ArgoCD ||
		slices.ContainsFunc(argocd.SyncOptions(live), isMethodOption) {
		serverSide, replace = a.usualOptions()
	}
	replace = replace || slices.Contains(either, "Replace=true")
	serverSide = (serverSide || slices.Contains(own, "ServerSideApply=true")) &&
		!slices.Contains(own, "ServerSideApply=false")
	manager := it.Method.Manager
	if serverSide != it.Method.ServerSide {
		manager = argoManager
	}
	it.Method = methodOf(manager, serverSide && !replace)
	it.Method.Replace = replace
}

func isMethodOption(option string) bool {
	return strings.HasPrefix(option, "ServerSideApply=") || option == "Replace=true"
}

// usualOptions tells the app's options from a live object that has none of its own.
func (a *application) usualOptions() (serverSide, replace bool) {
	for _, it := range a.items {
		if m := it.claim.method; m.Tool == diff.ArgoCD &&
			!slices.ContainsFunc(argocd.SyncOptions(it.liveOrPrevious()), isMethodOption) {
			return m.ServerSide, m.Replace
		}
	}
	return false, false
}

func (a *application) planHook(it *item) {
	it.Hook = argocd.HookOf(it.Desired)
	phases := strings.Split(it.Hook, ", ")
	switch {
	case it.Hook == "":
	case it.Hook == "Skip":
		it.NotApplied = "Argo CD skips it"
	case !slices.ContainsFunc(phases, func(phase string) bool { return strings.HasSuffix(phase, "Sync") }):
		it.NotApplied = "a sync that succeeds does not run it"
	default:
		it.planHook(it.Desired.Annotation(argoHook+"-delete-policy") + "," + it.Desired.Annotation(helmDeletePolicy))
	}
}

// planHook is for one that runs. Argo CD spells its delete policies in camel case, and Helm with hyphens.
func (it *item) planHook(policies string) {
	policies = strings.Trim(strings.ToLower(strings.ReplaceAll(policies, "-", "")), ", ")
	if policies == "" || strings.Contains(policies, "beforehookcreation") {
		it.plan.ifChanged = "it is a hook"
	}
	vanishes := strings.Contains(policies, "hooksucceeded") || it.Desired.GetName() == "" ||
		manifest.Get[any](it.Desired.Object, "spec", "ttlSecondsAfterFinished") != nil
	it.Transient = vanishes && it.Live == nil
}

// isAppliedLate reports whether Argo CD applies an object after one that needs it. Its order of kinds has no
// PriorityClass or RuntimeClass.
func isAppliedLate(needed, user *manifest.Object) bool {
	wave := func(o *manifest.Object) int {
		number, _ := strconv.Atoi(o.Annotation("argocd.argoproj.io/sync-wave")) // Argo CD too takes anything else for 0
		return number
	}
	isLast := needed.GetKind() == "PriorityClass" || needed.GetKind() == "RuntimeClass"
	return isLast && wave(needed) >= wave(user)
}

// applicationOf reads Argo CD's marks. The key has no namespace for an app that is in Argo CD's own.
func (s argoSettings) applicationOf(live *manifest.Object) ownerKey {
	name := s.trackedName(live)
	namespace, rest, isElsewhere := strings.Cut(name, "_")
	if !isElsewhere {
		namespace, rest = "", name
	}
	return ownerKey{diff.ArgoCD, app.Application, namespace, rest}
}
