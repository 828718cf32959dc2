package pipeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/nameref"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// renames indexes the objects that a reference may mean: those with an earlier name.
type renames struct {
	byName, byNamespace, byOriginalNamespace map[placedName][]*object
	// began has the original namespace of every object, renamed or not: alone, and with its present one.
	began map[beginning]bool
	pools map[poolKey]*pool
}

type placedName struct{ name, namespace string }

type beginning struct {
	original, now string
	// how is the way in which now is read.
	how int
}

const (
	anywhere = iota
	effective
	literal
)

func newRenames(objects []*object) *renames {
	r := &renames{
		byName: map[placedName][]*object{}, byNamespace: map[placedName][]*object{},
		byOriginalNamespace: map[placedName][]*object{}, began: map[beginning]bool{}, pools: map[poolKey]*pool{},
	}
	list := func(in map[placedName][]*object, key placedName, o *object) {
		if n := len(in[key]); n == 0 || in[key][n-1] != o {
			in[key] = append(in[key], o)
		}
	}
	for _, o := range objects {
		original, now := o.originalID().EffectiveNamespace(), o.id().EffectiveNamespace()
		r.began[beginning{original, "", anywhere}] = true
		r.began[beginning{original, now, effective}] = true
		r.began[beginning{original, o.id().Namespace, literal}] = true
		for _, id := range o.earlierIDs() {
			list(r.byName, placedName{name: id.Name}, o)
			list(r.byNamespace, placedName{id.Name, now}, o)
			list(r.byOriginalNamespace, placedName{id.Name, original}, o)
		}
	}
	return r
}

// A referrer is an object with references. One that is cluster-scoped sees every object. Any other sees those that
// are cluster-scoped or in its own namespace and, if it is a RoleBinding, in those of its ServiceAccounts.
type referrer struct {
	*object
	renames           *renames
	subjectNamespaces []string
}

func (rs *renames) newReferrer(o *object) (*referrer, error) {
	// The filter checks the referrer's own metadata, whether or not it finds a reference.
	probe := nameref.Filter{Referrer: o.Resource, NameFieldToUpdate: types.FieldSpec{Path: "no such field"}}
	if err := o.ApplyFilter(probe); err != nil {
		return nil, err
	}
	r, namespaces := &referrer{object: o, renames: rs}, map[string]bool{}
	if o.id().Kind != "RoleBinding" || o.id().IsClusterScoped() {
		return r, nil
	}
	subjects, _ := o.GetSlice("subjects") // krusty too goes on without them
	for _, subject := range subjects {
		fields, isMapping := subject.(map[string]any)
		namespace, hasNamespace := fields["namespace"]
		kind, hasKind := fields["kind"]
		name, isName := namespace.(string)
		_, isKind := kind.(string)
		isAccount := hasNamespace && kind == "ServiceAccount"
		if !isMapping || hasNamespace && hasKind && !isKind || isAccount && !isName {
			return nil, errRefused
		}
		if isAccount {
			namespaces[name] = true
		}
	}
	r.subjectNamespaces = slices.Sorted(maps.Keys(namespaces))
	return r, nil
}

// seesOneThatBeganIn decides whether a reference's namespace is read as an original one, or as a present one.
// Any object counts, whatever its name and kind.
func (r *referrer) seesOneThatBeganIn(namespace string) bool {
	began := func(now string, how int) bool { return r.renames.began[beginning{namespace, now, how}] }
	if r.id().IsClusterScoped() {
		return began("", anywhere)
	}
	return began(resid.TotallyNotANamespace, effective) || began(r.id().EffectiveNamespace(), effective) ||
		slices.ContainsFunc(r.subjectNamespaces, func(now string) bool { return began(now, literal) })
}

func (r *referrer) sees(o *object) bool {
	return r.id().IsClusterScoped() || o.id().IsClusterScoped() || o.id().IsNsEquals(r.id()) ||
		slices.Contains(r.subjectNamespaces, o.id().Namespace)
}

// A poolKey is all that decides which objects get as far as the filter's test of prefixes and suffixes.
type poolKey struct {
	reference
	kind, roleKind      resid.Gvk
	namespace, subjects string // of the referrer
	isClusterScoped     bool
}

// candidatesFor returns enough objects for the filter to choose as it would among all.
func (r *referrer) candidatesFor(ref reference, kind, roleKind resid.Gvk) []*object {
	if len(r.renames.byName[placedName{name: ref.name}]) == 0 {
		return nil
	}
	id := r.id()
	key := poolKey{ref, kind, roleKind, id.EffectiveNamespace(), strings.Join(r.subjectNamespaces, "\x00"),
		id.IsClusterScoped()}
	if r.renames.pools[key] == nil {
		r.renames.pools[key] = &pool{objects: r.poolFor(key)}
	}
	return r.renames.pools[key].narrowFor(r.object)
}

func (r *referrer) poolFor(key poolKey) []*object {
	rs, byOriginal := r.renames, key.hasNamespace && r.seesOneThatBeganIn(key.reference.namespace)
	wanted := placedName{key.name, key.reference.namespace}
	var objects []*object
	switch {
	case !key.isClusterScoped:
		for _, namespace := range append([]string{resid.TotallyNotANamespace, key.namespace}, r.subjectNamespaces...) {
			objects = append(objects, rs.byNamespace[placedName{key.name, cmp.Or(namespace, resid.DefaultNamespace)}]...)
		}
	case byOriginal:
		objects = slices.Clone(rs.byOriginalNamespace[wanted])
	case key.hasNamespace:
		objects = slices.Clone(rs.byNamespace[wanted])
	default:
		objects = slices.Clone(rs.byName[wanted])
	}
	return slices.DeleteFunc(inOrder(objects), func(o *object) bool {
		was := func(kind resid.Gvk) bool {
			return slices.ContainsFunc(o.earlierIDs(), func(id resid.ResId) bool { return id.IsSelected(&kind) })
		}
		id, grouped := o.id(), o.id()
		if byOriginal {
			grouped = o.originalID()
		}
		isNear := key.isClusterScoped || id.IsClusterScoped() || id.Kind == "ServiceAccount" || id.IsNsEquals(r.id())
		return !r.sees(o) || !isNear || !was(key.kind) || !was(key.roleKind) ||
			key.hasNamespace && grouped.EffectiveNamespace() != wanted.namespace
	})
}

// candidates are what the filter is shown. It calls no other method of the list, which is nil.
type candidates struct {
	resmap.ResMap
	objects []*object
	// began has the namespaces to read as original ones, even if none of these objects began there.
	began map[string]bool
}

func (c candidates) Resources() (resources []*resource.Resource) {
	for _, o := range c.objects {
		resources = append(resources, o.Resource)
	}
	return resources
}

func (c candidates) GroupedByOriginalNamespace() map[string][]*resource.Resource {
	return c.grouped((*object).originalID, c.began)
}

func (c candidates) GroupedByCurrentNamespace() map[string][]*resource.Resource {
	return c.grouped((*object).id, nil)
}

func (c candidates) grouped(idOf func(*object) resid.ResId, empty map[string]bool) map[string][]*resource.Resource {
	groups := map[string][]*resource.Resource{}
	for namespace := range empty {
		groups[namespace] = nil
	}
	for _, o := range c.objects {
		namespace := idOf(o).EffectiveNamespace()
		groups[namespace] = append(groups[namespace], o.Resource)
	}
	delete(groups, resid.TotallyNotANamespace)
	return groups
}
