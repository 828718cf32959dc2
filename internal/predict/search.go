package predict

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/cluster"
	"kmt/internal/manifest"
)

// A scope says where to search for objects.
type scope struct {
	selector string
	// kinds are nil for all that the cluster serves. One with no version is taken in any.
	kinds      []schema.GroupVersionKind
	namespaces []string
	// isClusterWide looks in every namespace, if the user may.
	isClusterWide bool
	// takes, if set, chooses among all the kinds. whole asks for more than metadata.
	takes func(cluster.Resource) bool
	whole bool
}

// A searched says how a search went.
type searched struct {
	kinds []string
	// failed has an error for each resource or API version that could not be searched.
	failed map[string]error
}

var errNoAnswer = errors.New("it does not answer")

// search returns the objects in a scope, in order. Do not change them.
func (p *predictor) search(ctx context.Context, s *scope) (found []*manifest.Object, how searched) {
	how.failed = map[string]error{}
	resources := p.resourcesIn(ctx, s, how.failed)
	for _, r := range resources {
		how.kinds = append(how.kinds, r.Kind)
	}
	var mu sync.Mutex
	each(ctx, p, resources, func(r cluster.Resource) {
		list := func(namespaces ...string) (objects []*manifest.Object, failure error) {
			for _, namespace := range namespaces {
				some, err := p.list(ctx, r, cluster.Query{Namespace: namespace, Selector: s.selector, MetadataOnly: !s.whole})
				objects, failure = append(objects, some...), errors.Join(failure, err)
			}
			return objects, failure
		}
		var objects []*manifest.Object
		var err error
		if !r.Namespaced || s.isClusterWide {
			objects, err = list("")
		}
		if r.Namespaced && (!s.isClusterWide || apierrors.IsForbidden(err)) {
			objects, err = list(distinct(s.namespaces)...)
		}
		mu.Lock()
		defer mu.Unlock()
		found = append(found, objects...)
		if err != nil {
			how.failed[r.Plural] = err
		}
	})
	slices.SortFunc(found, func(a, b *manifest.Object) int { return a.ID().Compare(b.ID()) })
	return found, how
}

func (p *predictor) resourcesIn(ctx context.Context, s *scope, failed map[string]error) (resources []cluster.Resource) {
	for _, gvk := range s.kinds {
		var r cluster.Resource
		var err error
		if gvk.Version == "" {
			r, err = p.Client.AnyVersion(ctx, gvk.GroupKind())
		} else {
			r, err = p.Client.Resource(ctx, gvk)
		}
		if err == nil {
			resources = append(resources, r)
		} else if p.definitions[gvk] == nil && (gvk.Version != "" || !errors.Is(err, cluster.ErrNotServed)) {
			failed[gvk.Kind] = err
		}
	}
	if s.kinds != nil {
		return resources
	}
	all, broken, err := p.Client.AllResources(ctx)
	if err != nil {
		failed["kinds"] = err
	}
	for _, version := range broken {
		failed[version] = errNoAnswer
	}
	seen := map[schema.GroupKind]bool{}
	for _, r := range all {
		if r.IsStored && !seen[r.GroupKind()] && r.Plural != "events" && (s.takes == nil || s.takes(r)) {
			seen[r.GroupKind()], resources = true, append(resources, r)
		}
	}
	return resources
}

// distinct returns the names that are not empty, in order.
func distinct(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(s string) bool { return s == "" })
}

// namespacesOf returns those of some items, and that of -n.
func (p *predictor) namespacesOf(items []*item) []string {
	namespaces := map[string]bool{p.Namespace: p.NamespaceGiven}
	for _, it := range items {
		namespaces[it.ID.Namespace] = true
	}
	maps.DeleteFunc(namespaces, func(_ string, isUsed bool) bool { return !isUsed })
	return distinct(slices.Collect(maps.Keys(namespaces)))
}

// parseKinds reads names such as Deployment.apps.
func parseKinds(names []string) (kinds []schema.GroupVersionKind) {
	for _, name := range names {
		kinds = append(kinds, schema.ParseGroupKind(strings.TrimSpace(name)).WithVersion(""))
	}
	return kinds
}
