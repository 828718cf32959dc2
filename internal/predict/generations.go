package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/cluster"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// pair finds each generated object's previous generation. Most often the live workload
// names it, which costs one request. Only otherwise is the namespace searched.
func (p *predictor) pair(ctx context.Context) {
	var desired, old []*manifest.Object
	pending := p.pending()
	each(ctx, p, pending, func(it *item) {
		if !it.resource.Empty() {
			it.family = realname.FamilyOf(it.Desired)
		}
	})
	for _, it := range pending {
		desired = append(desired, it.Desired)
		if it.Live != nil {
			old = append(old, it.Live)
		}
	}
	open := p.generated()
	if len(open) == 0 {
		return
	}

	var mu sync.Mutex
	gather := func(find func(*item) ([]*manifest.Object, error)) {
		each(ctx, p, open, func(it *item) {
			found, err := find(it)
			mu.Lock()
			defer mu.Unlock()
			old = append(old, found...)
			it.searchFailed(err)
		})
		matches := realname.Pair(desired, old, p.opts.Strategy, p.opts.Kinds)
		for _, it := range open {
			it.Match = matches[it.ID]
		}
	}
	if p.opts.Strategy == realname.InUse {
		users := realname.Users(desired, p.opts.Kinds)
		gather(func(it *item) ([]*manifest.Object, error) { return p.namedByWorkloads(ctx, it, users[it.ID]) })
		open = slices.DeleteFunc(open, func(it *item) bool { return it.Match.Basis == realname.OwnWorkload })
	}
	if len(open) == 0 {
		return
	}
	// Many items make the same search, whose result is gathered once.
	var gathered sync.Map
	once := func(s search, objects []*manifest.Object) []*manifest.Object {
		if _, again := gathered.LoadOrStore(s, true); again {
			return nil
		}
		return objects
	}
	gather(func(it *item) (found []*manifest.Object, err error) {
		// An object that exists can be compared with itself, so a long search is not needed.
		bounded, hasOthers := it.Live != nil && p.opts.Strategy == realname.InUse, false
		for _, s := range it.searches(bounded) {
			others, searchErr := p.otherGenerations(ctx, s)
			found, hasOthers, err = append(found, once(s, others)...), hasOthers || len(others) > 0, cmp.Or(err, searchErr)
		}
		if err != nil || !hasOthers || p.opts.Strategy != realname.InUse {
			return found, err
		}
		users, err := p.users(ctx, it.ID.Namespace, bounded)
		return append(found, once(search{collection: collection{namespace: it.ID.Namespace}, bounded: bounded}, users)...),
			err
	})
	for _, it := range open {
		it.Err = errors.Join(it.Err, it.Match.Err)
	}
}

// generated returns the items that may have other generations.
func (p *predictor) generated() []*item {
	return slices.DeleteFunc(p.pending(), func(it *item) bool { return it.family == realname.Family{} })
}

// searchFailed notes a search that RBAC forbids. Any other failure could hide a change.
func (it *item) searchFailed(err error) {
	switch {
	case err == nil:
	case apierrors.IsForbidden(err) || errors.Is(err, cluster.ErrTooMany):
		it.Note(diff.NotSearched, nil, "could not search for other generations: %v", err)
	default:
		it.Err = fmt.Errorf("looking for its previous generation: %w", err)
	}
}

// namedByWorkloads fetches what the live versions of an object's users name in its place.
func (p *predictor) namedByWorkloads(
	ctx context.Context, it *item, users []*manifest.Object,
) ([]*manifest.Object, error) {
	var names []string
	for _, user := range users {
		if live := p.byID[user.ID()].Live; live != nil {
			for _, ref := range p.opts.Kinds.References(live) {
				stem, _ := realname.Stem(ref.Target.Name)
				if ref.Target == it.collection().id(ref.Target.Name) && p.byID[ref.Target] == nil &&
					(it.family.Label != "" || stem == it.family.Stem) {
					names = append(names, ref.Target.Name)
				}
			}
		}
	}
	return p.getAll(ctx, it.collection(), names)
}

func (p *predictor) getAll(ctx context.Context, s collection, names []string) ([]*manifest.Object, error) {
	var found []*manifest.Object
	for _, name := range names {
		o, err := p.get(ctx, s, name)
		if err != nil {
			return found, err
		}
		if o != nil {
			found = append(found, o)
		}
	}
	return found, nil
}

// searchLimit keeps an optional search in proportion to the input.
func (p *predictor) searchLimit(bounded bool) int {
	if !bounded {
		return 0
	}
	return 200 + listedPerWanted*len(p.items)
}

// A search is for the objects that share a stem, or a label.
type search struct {
	collection
	family  realname.Family // one of its fields is set
	bounded bool
	// labelled lists only the objects with the label. plain also tries the label's value as a name.
	labelled, plain bool
}

// searches returns those that find the item's other generations. That of its stem comes first.
func (it *item) searches(bounded bool) (searches []search) {
	if stem := it.family.Stem; stem != "" {
		searches = append(searches, search{
			collection: it.collection(), family: realname.Family{Stem: stem}, bounded: bounded,
		})
	}
	if label := it.family.Label; label != "" {
		searches = append(searches, search{
			it.collection(), realname.Family{Label: label}, bounded, it.family.Stem == "", it.Live == nil,
		})
	}
	return searches
}

// otherGenerations fetches the objects outside the input that look to be of a family. Do not change the result.
func (p *predictor) otherGenerations(ctx context.Context, s search) ([]*manifest.Object, error) {
	return p.generations.Get(s, func() ([]*manifest.Object, error) {
		query := cluster.Query{Namespace: s.namespace, MetadataOnly: true, AtMost: p.searchLimit(s.bounded)}
		if s.labelled {
			query.Selector = realname.Label
		}
		index, listErr := p.indexes.Get(listing{s.resource, query}, func() (realname.Index, error) {
			listed, err := p.Client.List(ctx, s.resource, query)
			return realname.NewIndex(listed), err
		})
		names := slices.Sorted(slices.Values(index[s.family]))
		if s.plain {
			names = append(names, s.family.Label)
		}
		found, err := p.getAll(ctx, s.collection, slices.DeleteFunc(names, func(name string) bool {
			return p.byID[s.id(name)] != nil
		}))
		return found, errors.Join(listErr, err)
	})
}

// users lists all in a namespace that may name a generation: the known kinds that refer to others, and the input's.
func (p *predictor) users(ctx context.Context, namespace string, bounded bool) ([]*manifest.Object, error) {
	if namespace == "" {
		return nil, nil
	}
	query := cluster.Query{Namespace: namespace, AtMost: p.searchLimit(bounded)}
	return p.usersIn.Get(query, func() (users []*manifest.Object, failure error) {
		for _, kind := range append(kinds.Workloads(), kinds.ServiceAccount, ingress) {
			resource, err := p.Client.AnyVersion(ctx, kind)
			if errors.Is(err, cluster.ErrNotServed) || err == nil && !resource.Namespaced {
				continue
			}
			var listed []*manifest.Object
			if err == nil {
				listed, err = p.Client.List(ctx, resource, query)
			}
			users, failure = append(users, listed...), cmp.Or(failure, err)
		}
		for _, it := range p.items {
			if it.Live != nil && it.ID.Namespace == namespace {
				users = append(users, it.Live)
			}
		}
		return users, failure
	})
}

var ingress = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
