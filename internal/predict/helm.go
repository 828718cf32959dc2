package predict

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"kmt/internal/app"
	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/helm"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

const (
	helmControllerManager = "helm-controller"

	releaseName      = "meta.helm.sh/release-name"
	releaseNamespace = "meta.helm.sh/release-namespace"
	managedBy        = "app.kubernetes.io/managed-by"
	helmHook         = "helm.sh/hook"
	helmDeletePolicy = "helm.sh/hook-delete-policy"
)

// A release applies as helm upgrade does, whether a person runs that or Flux's helm-controller.
type release struct {
	*owner
	// helm is what Helm calls it.
	helm func() flux.Release
	// stored is nil if Helm's record cannot be read.
	stored func() *record
}

func releaseOf(live *manifest.Object) ownerKey {
	if name := live.Label(flux.ReleaseOwnerName); name != "" {
		return ownerKey{diff.Helm, app.HelmRelease, live.Label(flux.ReleaseOwnerNamespace), name}
	}
	return ownerKey{diff.Helm, "", live.Annotation(releaseNamespace), live.Annotation(releaseName)}
}

func newRelease(ctx context.Context, o *owner) *release {
	if o.kind == app.HelmRelease {
		o.live, o.isGone = o.p.getDefinition(ctx, flux.HelmReleaseKind, o.namespace, o.name)
	}
	o.define(flux.DescribeRelease)
	r := &release{owner: o}
	r.helm = sync.OnceValue(r.findRelease)
	r.stored = sync.OnceValue(func() *record { return r.readRecord(ctx) })
	return r
}

func (r *release) start(context.Context) error {
	if r.spec("install", "createNamespace") == true {
		r.willCreate(r.helm().Namespace)
	}
	return nil
}

func (r *release) findRelease() flux.Release {
	if r.definition != nil {
		return flux.ReleaseOf(r.definition)
	}
	found := flux.Release{Name: r.name, Namespace: r.namespace, StorageNamespace: r.namespace}
	for _, live := range r.liveObjects() {
		if name := live.Annotation(releaseName); name != "" {
			found.Name, found.Namespace = name, live.Annotation(releaseNamespace)
		}
	}
	return found
}

// isBesideRelease reports whether Helm creates an object without making it part of the release.
func (r *release) isBesideRelease(it *item) bool {
	if helm.HookOf(it.Desired) != "" {
		return true
	}
	if r.input != nil {
		return r.rules.Pruning.Unowned(it.Desired) != ""
	}
	// helm template does not mark those of the crds directory, but the live ones have no release.
	return it.Desired.Is(kinds.CRD) && it.Live != nil && it.Live.Annotation(releaseName) == ""
}

func (r *release) mark(_ context.Context, it *item) {
	if r.kind == app.HelmRelease && r.input != it.input && (it.Live == nil || releaseOf(it.Live) == r.ownerKey) {
		it.setMetadata("labels", map[string]string{flux.ReleaseOwnerName: r.name, flux.ReleaseOwnerNamespace: r.namespace})
	}
	if r.helm().Name != "" && !r.isBesideRelease(it) {
		it.setMetadata("labels", map[string]string{managedBy: "Helm"})
		it.setMetadata("annotations", map[string]string{releaseName: r.helm().Name, releaseNamespace: r.helm().Namespace})
	}
}

func (r *release) marks(context.Context) (string, bool) {
	return managedBy + "=Helm", r.helm().Name != ""
}

func (r *release) owns(_ context.Context, live *manifest.Object) bool {
	was := r.installed()
	return live.Annotation(releaseName) == was.Name && live.Annotation(releaseNamespace) == was.Namespace
}

func (r *release) inventory(context.Context) (ids []manifest.ID, found bool) {
	if ids, found := fluxInventory(r.status("inventory")); found || r.stored() == nil {
		return ids, found
	}
	return slices.Collect(maps.Keys(r.stored().objects)), true
}

func (r *release) prepare(ctx context.Context, it *item) {
	isInstalled := len(r.liveObjects()) > 0
	switch choice := r.spec("upgrade", "serverSideApply"); {
	case !isInstalled && r.spec("install", "serverSideApply") == false, isInstalled && choice == "disabled":
		it.Method = methodOf(it.Method.Manager, false)
	case isInstalled && choice == "enabled":
		it.Method = methodOf(it.Method.Manager, true)
	}
	it.Hook = helm.HookOf(it.Desired)
	if it.Hook != "" {
		r.planHook(ctx, it, isInstalled)
	} else {
		r.planObject(ctx, it, isInstalled)
	}
	if what := r.reinstallFor(); what != "" && it.Live != nil && r.rules.Pruning.Cascade(it.Live).Kept == "" {
		it.plan.always = app.WhyReinstalled(what)
	}
	it.plan.ignores = fluxIgnores(r.spec("driftDetection", "ignore"), it)
	it.plan.stillSets = "an upgrade"
	if it.Method.ServerSide {
		// That is only done in the first upgrade that is server-side.
		it.plan.takesOver = func(e ownerEntry) bool {
			return !it.claim.method.ServerSide && !e.isApply() && e.manager == it.Method.Manager
		}
		return
	}
	it.plan.release = &struct{ previous *manifest.Object }{}
	if it.Live == nil || it.NotApplied != "" {
		return
	}
	if stored := r.stored(); stored != nil {
		it.plan.release.previous = stored.objects[it.ID]
		return
	}
	it.Note(diff.Guessed, nil, "Helm's record of the release cannot be read, so fields that the chart has dropped "+
		"are not shown as removed")
}

func (r *release) planHook(ctx context.Context, it *item, isInstalled bool) {
	switch {
	case it.Live != nil && helm.HookOf(it.Live) == "" && r.owns(ctx, it.Live) &&
		!strings.Contains(it.Hook, "post-upgrade"):
		it.leaves = "it becomes a hook, so the upgrade deletes it from the release"
	case !strings.Contains(it.Hook, "-upgrade") && (isInstalled || !strings.Contains(it.Hook, "-install")):
		it.NotApplied = "an upgrade does not run it"
	default:
		it.planHook(it.Desired.Annotation(helmDeletePolicy))
		if it.Live != nil && it.plan.ifChanged == "" && !it.Method.ServerSide {
			it.Err = errors.New("the hook is there from an earlier run; delete it, or give it the policy before-hook-creation")
		}
	}
}

func (r *release) planObject(ctx context.Context, it *item, isInstalled bool) {
	const crds = "helm upgrade passes over a chart's crds directory"
	adopts := r.kind == app.HelmRelease && r.spec("upgrade", "disableTakeOwnership") != true
	switch isBeside := r.isBesideRelease(it); {
	case it.Live == nil && (!isInstalled || !it.Desired.Is(kinds.CRD)):
	case it.Live == nil && r.input == nil:
		it.Note(diff.Warning, nil, "%s, so it is created only if it is among the templates", crds)
	case it.Live == nil:
		if isBeside && !strings.HasPrefix(manifest.Get[string](r.spec("upgrade", "crds")), "Create") {
			it.NotApplied = crds
		}
	case isBeside && r.input != nil:
		it.NotApplied = r.rules.Freeze(it.Desired)
	case isBeside:
		it.NotApplied = crds
	case !adopts && r.helm().Name != "" && !r.owns(ctx, it.Live) &&
		(r.stored() == nil || r.stored().objects[it.ID] == nil):
		it.Err = errors.New("it exists, and is not part of the release, so Helm refuses it without --take-ownership")
	}
}
