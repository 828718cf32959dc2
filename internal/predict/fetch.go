package predict

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/cluster"
	"kmt/internal/diag"
	"kmt/internal/manifest"
)

const (
	// Fewer objects than this, of one kind in one namespace, are fetched one by one.
	worthListing = 8
	// A list may bring this many objects for each one that is wanted, and still be the quicker way.
	listedPerWanted = 5
)

// A collection is the objects of one kind in one namespace.
type collection struct {
	resource  cluster.Resource
	namespace string
}

// An objectKey is one object in one API version.
// An input may use two versions of a kind, and each object must be read in its own.
type objectKey struct {
	collection
	name string
}

func (it *item) collection() collection { return collection{it.resource, it.ID.Namespace} }

func (s collection) id(name string) manifest.ID {
	return manifest.ID{Group: s.resource.Group, Kind: s.resource.Kind, Namespace: s.namespace, Name: name}
}

// get returns a live object, or nil. It asks the server once, and not at all after a prefetch.
func (p *predictor) get(ctx context.Context, s collection, name string) (*manifest.Object, error) {
	return p.live.Get(objectKey{s, name}, func() (*manifest.Object, error) {
		return p.Client.Get(ctx, s.resource, s.namespace, name)
	})
}

// getByID is get for an object in any version. One whose kind is not served is absent.
func (p *predictor) getByID(ctx context.Context, id manifest.ID) (*manifest.Object, error) {
	resource, err := p.Client.AnyVersion(ctx, id.GroupKind())
	if errors.Is(err, cluster.ErrNotServed) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return p.get(ctx, collection{resource, id.Namespace}, id.Name)
}

// scoped drops the namespace that a manifest or a record may give to a cluster-scoped object.
func (p *predictor) scoped(ctx context.Context, id manifest.ID) manifest.ID {
	if resource, err := p.Client.AnyVersion(ctx, id.GroupKind()); err == nil && !resource.Namespaced {
		id.Namespace = ""
	}
	return id
}

// getDefinition returns that of an app, if it can be read. isGone says that the cluster has its kind, and not it.
func (p *predictor) getDefinition(
	ctx context.Context, kind schema.GroupKind, namespace, name string,
) (definition *manifest.Object, isGone bool) {
	resource, err := p.Client.AnyVersion(ctx, kind)
	if err != nil || name == "" || namespace == "" {
		return nil, false
	}
	definition, err = p.get(ctx, collection{resource, namespace}, name)
	if err != nil && !apierrors.IsForbidden(err) {
		p.record(diag.Error, "cannot read a %s, which says how its objects are applied: %v", kind.Kind, err)
	}
	return definition, definition == nil && err == nil
}

// list asks the server once. Do not change the result.
func (p *predictor) list(ctx context.Context, r cluster.Resource, query cluster.Query) ([]*manifest.Object, error) {
	return p.lists.Get(listing{r, query}, func() ([]*manifest.Object, error) { return p.Client.List(ctx, r, query) })
}

// prefetch lists each collection in which enough of the objects are wanted.
// If that fails, as it does without list permission, get asks for each.
func (p *predictor) prefetch(ctx context.Context, wanted map[collection][]string) {
	each(ctx, p, slices.Collect(maps.Keys(wanted)), func(s collection) {
		if len(wanted[s]) < worthListing {
			return
		}
		objects, err := p.Client.List(ctx, s.resource, cluster.Query{
			Namespace: s.namespace, AtMost: listedPerWanted * len(wanted[s]),
		})
		if err != nil {
			return
		}
		byName := map[string]*manifest.Object{}
		for _, name := range wanted[s] {
			byName[name] = nil
		}
		for _, o := range objects {
			byName[o.GetName()] = o
		}
		for name, o := range byName {
			p.live.Set(objectKey{s, name}, o)
		}
	})
}

func (p *predictor) fetchLive(ctx context.Context) {
	served := slices.DeleteFunc(p.pending(), func(it *item) bool {
		return it.resource.Empty() || it.Desired.GetName() == "" || strings.Contains(it.ID.Qualified(), "${")
	})
	wanted := map[collection][]string{}
	for _, it := range served {
		wanted[it.collection()] = append(wanted[it.collection()], it.ID.Name)
	}
	p.prefetch(ctx, wanted)
	each(ctx, p, served, func(it *item) {
		it.Live, it.Err = p.get(ctx, it.collection(), it.ID.Name)
		if it.Err != nil {
			it.Err = fmt.Errorf("cannot read the live object: %w", it.Err)
		}
	})
	p.toBeCreated = map[manifest.ID]bool{}
	for _, it := range p.items {
		p.toBeCreated[it.ID] = it.Live == nil
	}
}

// A listing identifies the answer to a query.
type listing struct {
	resource cluster.Resource
	query    cluster.Query
}
