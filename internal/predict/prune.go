package predict

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/cluster"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// Prune describes kubectl apply --prune.
type Prune struct {
	Selector string
	Kinds    []schema.GroupVersionKind
}

// kubectlAllowlist is what kubectl prunes when it is given no list. Its library does not export it.
var kubectlAllowlist = []string{
	"core/v1/ConfigMap", "core/v1/Endpoints", "core/v1/Namespace", "core/v1/PersistentVolume",
	"core/v1/PersistentVolumeClaim", "core/v1/Pod", "core/v1/ReplicationController", "core/v1/Secret", "core/v1/Service",
	"batch/v1/CronJob", "batch/v1/Job", "networking.k8s.io/v1/Ingress", "apps/v1/DaemonSet", "apps/v1/Deployment",
	"apps/v1/ReplicaSet", "apps/v1/StatefulSet",
}

// NewPrune reads the values of kubectl's --selector and --prune-allowlist.
func NewPrune(selector string, allowlist []string) (*Prune, error) {
	if len(allowlist) == 0 {
		allowlist = kubectlAllowlist
	}
	prune := &Prune{Selector: selector}
	for _, entry := range allowlist {
		parts := strings.Split(entry, "/")
		if len(parts) != 3 {
			return nil, fmt.Errorf("--prune-allowlist %q is not group/version/Kind, as in core/v1/ConfigMap", entry)
		}
		if parts[0] == "core" {
			parts[0] = ""
		}
		prune.Kinds = append(prune.Kinds, schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]})
	}
	return prune, nil
}

// prune adds an outcome for each applied object that the input no longer has, in the namespaces that it uses
// or -n names.
func (p *predictor) prune(ctx context.Context) {
	namespaces := map[string]bool{}
	if p.NamespaceGiven {
		namespaces[p.Namespace] = true
	}
	// An object that could not be placed still counts as present.
	kept := map[manifest.ID]bool{}
	for _, it := range p.items {
		kept[it.ID] = true
		if it.ID.Namespace != "" {
			namespaces[it.ID.Namespace] = true
		} else {
			kept[it.Desired.InNamespace(p.Namespace).ID()] = true
		}
	}
	var collections []collection
	for _, gvk := range p.opts.Prune.Kinds {
		switch resource, err := p.Client.Resource(ctx, gvk); {
		case err != nil && p.definitions[gvk] == nil:
			p.record(diag.Error, "cannot tell what would be pruned: %v", err)
		case err != nil:
		case resource.Namespaced:
			for namespace := range namespaces {
				collections = append(collections, collection{resource, namespace})
			}
		default:
			collections = append(collections, collection{resource: resource})
		}
	}
	pruned := map[manifest.ID]*diff.Outcome{}
	each(ctx, p, collections, func(s collection) {
		objects, err := p.Client.List(ctx, s.resource, cluster.Query{Namespace: s.namespace, Selector: p.opts.Prune.Selector})
		if err != nil {
			p.record(diag.Error, "cannot tell which %s would be pruned: %v", s.resource.Plural, err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, o := range objects {
			// Controllers copy labels and annotations to what they make, and some make it by server-side apply.
			method, applied := detectMethod(o, nil)
			if !applied || kept[o.ID()] || method.ServerSide && metav1.GetControllerOf(o) != nil {
				continue
			}
			outcome := &diff.Outcome{ID: o.ID(), Live: o, Method: method}
			if o.Annotation(manifest.LastApplied) == "" {
				outcome.Note(diff.Warning, nil,
					"it was applied server-side, so kubectl apply --prune will leave it; Flux and Argo CD prune it")
			}
			pruned[o.ID()] = outcome
		}
	})
	for _, id := range slices.SortedFunc(maps.Keys(pruned), manifest.ID.Compare) {
		p.outcomes = append(p.outcomes, pruned[id])
	}
}
