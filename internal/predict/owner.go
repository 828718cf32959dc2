package predict

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// An ownerKey names an app, or a release of Helm. The zero key is kubectl.
type ownerKey struct {
	tool            diff.Tool
	kind            app.Kind
	namespace, name string
}

// An owner applies some of the objects.
type owner struct {
	applier
	ownerKey
	p *predictor
	// input is set for an app that was rendered. Otherwise all that is known of it is from the cluster.
	input *Input
	// live is its definition in the cluster, and definition the one that will hold. Either may be nil.
	live, definition *manifest.Object
	// isGone says that the cluster could have its definition, and does not.
	isGone bool
	// rules has its policies: what it deletes, and what it leaves as it is.
	rules *app.App
	items []*item
}

// ownerOf returns the owner of a key. input is nil unless that is the app.
func (p *predictor) ownerOf(ctx context.Context, key ownerKey, input *Input) *owner {
	o, _ := p.owners.Get(key, func() (*owner, error) {
		o := &owner{ownerKey: key, p: p, input: input}
		switch {
		case key.tool == diff.Flux:
			o.applier = newKustomization(ctx, o)
		case key.tool == diff.Helm:
			o.applier = newRelease(ctx, o)
		case key.kind == app.ApplicationSet:
			o.applier = newApplicationSet(ctx, o)
		case key.tool == diff.ArgoCD:
			o.applier = newApplication(ctx, o)
		default:
			o.applier, o.rules = &kubectl{owner: o}, &app.App{}
		}
		return o, nil
	})
	return o
}

// actsAsItself reports whether it is known to apply with its controller's permissions, and not a service account's.
func (o *owner) actsAsItself() bool {
	return o.definition != nil && o.spec("serviceAccountName") == nil
}

// willCreate notes a namespace that the owner makes if it is missing.
func (o *owner) willCreate(namespace string) {
	o.p.toBeCreated[manifest.ID{Kind: kinds.Namespace.Kind, Name: namespace}] = true
}

// define takes the definition from the input, or else from the cluster. describe must take nil.
func (o *owner) define(describe func(definition *manifest.Object) *app.App) {
	if o.input != nil {
		o.definition, o.rules = o.input.App.Definition, o.input.App
	} else {
		o.definition, o.rules = o.live, describe(o.live)
	}
}

// spec returns a field of the definition, or nil.
func (o *owner) spec(keys ...string) any {
	if o.definition == nil {
		return nil
	}
	return manifest.Get[any](o.definition.Object["spec"], keys...)
}

// status returns a field of the definition's status in the cluster, or nil.
func (o *owner) status(keys ...string) any {
	if o.live == nil {
		return nil
	}
	return manifest.Get[any](o.live.Object["status"], keys...)
}

// liveObjects returns those of its items that it has applied before.
func (o *owner) liveObjects() (objects []*manifest.Object) {
	for _, it := range o.items {
		if live := it.liveOrPrevious(); live != nil && it.claim.method.Tool == o.tool {
			objects = append(objects, live)
		}
	}
	return objects
}

// keyOfApp returns the zero key for an entry point that is applied by hand.
func keyOfApp(kind app.Kind, id manifest.ID) ownerKey {
	tool := map[app.Kind]diff.Tool{
		app.Kustomization: diff.Flux, app.HelmRelease: diff.Helm, app.Application: diff.ArgoCD,
		app.ApplicationSet: diff.ArgoCD,
	}[kind]
	if tool == "" {
		return ownerKey{}
	}
	return ownerKey{tool, kind, id.Namespace, id.Name}
}

// kindOfApp returns "" for an object that defines none.
func kindOfApp(id manifest.ID) app.Kind {
	kinds := []schema.GroupKind{flux.KustomizationKind, flux.HelmReleaseKind, api.ApplicationKind, api.SetKind}
	if slices.Contains(kinds, id.GroupKind()) {
		return app.Kind(id.Kind)
	}
	return ""
}

// deploysElsewhere reports whether a definition is that of an app for another cluster.
func deploysElsewhere(definition *manifest.Object) bool {
	destination := func(key string) string { return manifest.Get[string](definition.Object, "spec", "destination", key) }
	return manifest.Get[any](definition.Object, "spec", "kubeConfig") != nil ||
		!slices.Contains([]string{"", api.LocalServer, api.LocalName},
			strings.TrimRight(destination("server"), "/")+destination("name"))
}

// String names an owner that is a tool.
func (k ownerKey) String() string {
	id := manifest.ID{Kind: cmp.Or(string(k.kind), "release"), Namespace: k.namespace, Name: k.name}
	return mask.Tokens(id.Qualified())
}

// recorded returns the objects in its inventory, if that can be read.
func (o *owner) recorded(ctx context.Context) (ids []manifest.ID, found bool) {
	ids, found = o.inventory(ctx)
	for i := range ids {
		ids[i] = o.p.scoped(ctx, ids[i])
	}
	return ids, found
}

// recordName says what its inventory is.
func (o *owner) recordName() string {
	switch {
	case o.input != nil || o.items == nil:
		return "each app's own record of its objects"
	case o.tool == diff.Flux:
		return "the inventory of " + o.String()
	}
	return "the objects on record for " + o.String()
}

// AppThatApplied reads the marks on an app's live definition. The ID has no name if there are none.
func AppThatApplied(live *manifest.Object) manifest.ID {
	kind, key := flux.KustomizationKind, kustomizationOf(live)
	if set := metav1.GetControllerOf(live); set != nil && set.Kind == api.SetKind.Kind {
		kind, key = api.SetKind, ownerKey{name: set.Name}
	} else if key.name == "" {
		kind, key = api.ApplicationKind, argoSettings{}.applicationOf(live)
	}
	namespace := cmp.Or(key.namespace, live.GetNamespace())
	return manifest.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: key.name}
}

// keyOfLive reads the marks that a tool has left on an object. The key has no name if there are none.
func (p *predictor) keyOfLive(ctx context.Context, tool diff.Tool, live *manifest.Object) ownerKey {
	switch tool {
	case diff.Flux:
		return kustomizationOf(live)
	case diff.Helm:
		return releaseOf(live)
	case diff.ArgoCD:
		return p.argoSettings(ctx).applicationOf(live)
	}
	return ownerKey{}
}
