package predict

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/cluster"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// neighbours returns the objects of the input, and the live ones that its changes may affect. What cannot be read is
// left out, which loses a remark and no change.
func (p *predictor) neighbours(ctx context.Context) (all []diff.Neighbour) {
	var live []*manifest.Object
	var namespaces []string
	seen := map[manifest.ID]bool{}
	for _, it := range slices.Concat(p.items, p.gone) {
		n := diff.Neighbour{Before: it.Live, After: it.After}
		if it.Err != nil || it.Kept != "" {
			n.After = it.Live
		}
		if it.template != nil {
			n.Shown = it.name()
		}
		if cmp.Or(n.Before, n.After) != nil {
			all, seen[it.ID] = append(all, n), true
		}
		switch isAtRisk := it.After == nil || it.Recreated != "" || it.NeedsReplace; {
		case it.Live == nil:
		case it.Live.Is(kinds.ConfigMap) || it.Live.Is(kinds.Secret):
			if it.After != nil && diff.Differ(it.Live, it.After) {
				namespaces = append(namespaces, it.ID.Namespace)
			}
		case isAtRisk:
			live = append(live, p.storageOf(ctx, it.Live)...)
		}
	}
	for _, namespace := range distinct(namespaces) {
		for _, kind := range kinds.Workloads() {
			if known, _ := kinds.Lookup(kind); known.Restarts {
				live = append(live, p.someIn(ctx, kind, namespace)...)
			}
		}
	}
	for _, o := range live {
		// An operator's StatefulSet follows its owner, which may restart it.
		if !seen[o.ID()] && (metav1.GetControllerOf(o) == nil || o.Is(kinds.Claim)) {
			all, seen[o.ID()] = append(all, diff.Neighbour{Before: o, After: o}), true
		}
	}
	return all
}

// storageOf returns the volume of a claim, or the claims of a Namespace and their volumes.
func (p *predictor) storageOf(ctx context.Context, o *manifest.Object) (found []*manifest.Object) {
	if name := manifest.Get[string](o.Object, "spec", "volumeName"); o.Is(kinds.Claim) && name != "" {
		if volume, _ := p.getByID(ctx, manifest.ID{Kind: kinds.Volume.Kind, Name: name}); volume != nil {
			return []*manifest.Object{volume}
		}
	}
	if !o.Is(kinds.Namespace) {
		return nil
	}
	for _, claim := range p.someIn(ctx, kinds.Claim, o.GetName()) {
		found = append(append(found, claim), p.storageOf(ctx, claim)...)
	}
	return found
}

// someIn lists a kind, unless that fails or the namespace has far more than the input.
func (p *predictor) someIn(ctx context.Context, kind schema.GroupKind, namespace string) []*manifest.Object {
	resource, err := p.Client.AnyVersion(ctx, kind)
	if err != nil {
		return nil
	}
	objects, _ := p.Client.List(ctx, resource, cluster.Query{Namespace: namespace, AtMost: p.searchLimit(true)})
	return objects
}
