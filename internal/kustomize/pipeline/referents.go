package pipeline

import (
	"slices"

	"sigs.k8s.io/kustomize/api/filters/nameref"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// renames indexes the objects that a reference may mean: those with an earlier name.
type renames struct {
	byName map[placedName][]*object
	// began has the original namespace of every object, renamed or not, with each region that it is in.
	began map[placedName]bool
	pools map[poolKey]*pool
}

type placedName struct {
	name string
	region
}

// A region is the objects that have some namespace, read in one way.
type region struct {
	reading   reading
	namespace string
}

type reading int

const (
	anywhere  reading = iota
	effective         // default for none, and a name of its own for a cluster-scoped object
	literal
	original
)

func newRenames(objects []*object) *renames {
	r := &renames{map[placedName][]*object{}, map[placedName]bool{}, map[poolKey]*pool{}}
	for _, o := range objects {
		first := o.originalID().EffectiveNamespace()
		for _, in := range []region{
			{}, {effective, o.id().EffectiveNamespace()}, {literal, o.id().Namespace}, {original, first},
		} {
			r.began[placedName{first, in}] = true
			for _, id := range o.earlierIDs() {
				if list := r.byName[placedName{id.Name, in}]; len(list) == 0 || list[len(list)-1] != o {
					r.byName[placedName{id.Name, in}] = append(list, o)
				}
			}
		}
	}
	return r
}

// A referrer is an object with references. One that is cluster-scoped sees every object. Any other sees those that
// are cluster-scoped or in its own namespace and, if it is a RoleBinding, in those of its ServiceAccounts.
type referrer struct {
	*object
	renames *renames
	sees    []region
}

func (rs *renames) newReferrer(o *object) (*referrer, error) {
	// The filter checks the referrer's own metadata, whether or not it finds a reference.
	probe := nameref.Filter{Referrer: o.Resource, NameFieldToUpdate: types.FieldSpec{Path: "no such field"}}
	if err := o.ApplyFilter(probe); err != nil {
		return nil, err
	}
	if o.id().IsClusterScoped() {
		return &referrer{o, rs, []region{{}}}, nil
	}
	r := &referrer{o, rs, []region{{effective, resid.TotallyNotANamespace}, {effective, o.id().EffectiveNamespace()}}}
	if o.id().Kind != "RoleBinding" {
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
		if in := (region{literal, name}); isAccount && !slices.Contains(r.sees, in) {
			r.sees = append(r.sees, in)
		}
	}
	return r, nil
}

// seesOneThatBeganIn decides whether a reference's namespace is read as an original one, or as a present one.
// Any object counts, whatever its name and kind.
func (r *referrer) seesOneThatBeganIn(namespace string) bool {
	return slices.ContainsFunc(r.sees, func(in region) bool { return r.renames.began[placedName{namespace, in}] })
}

// A poolKey is all that decides which objects get as far as the filter's test of prefixes and suffixes.
type poolKey struct {
	placedName
	// group is where the reference's own namespace points, if it has one.
	group          region
	kind, roleKind resid.Gvk
}

// candidatesFor returns enough objects for the filter to choose as it would among all.
func (r *referrer) candidatesFor(ref reference, kind, roleKind resid.Gvk) (objects []*object) {
	if len(r.renames.byName[placedName{name: ref.name}]) == 0 {
		return nil
	}
	var group region
	if ref.hasNamespace && r.seesOneThatBeganIn(ref.namespace) {
		group = region{original, ref.namespace}
	} else if ref.hasNamespace {
		group = region{effective, ref.namespace}
	}
	for _, in := range r.sees {
		key := poolKey{placedName{ref.name, in}, group, kind, roleKind}
		if r.renames.pools[key] == nil {
			r.renames.pools[key] = &pool{objects: r.renames.poolFor(key)}
		}
		objects = append(objects, r.renames.pools[key].narrowFor(r.object)...)
	}
	return objects
}

func (rs *renames) poolFor(key poolKey) (objects []*object) {
	named := rs.byName[key.placedName]
	if grouped := rs.byName[placedName{key.name, key.group}]; len(grouped) < len(named) {
		named = grouped
	}
	for _, o := range named {
		was := func(kind resid.Gvk) bool {
			return slices.ContainsFunc(o.earlierIDs(), func(id resid.ResId) bool { return id.IsSelected(&kind) })
		}
		// In the namespaces of its subjects, a RoleBinding can mean only a ServiceAccount.
		isEligible := key.reading != literal || o.id().Kind == "ServiceAccount"
		if isEligible && key.holds(o) && key.group.holds(o) && was(key.kind) && was(key.roleKind) {
			objects = append(objects, o)
		}
	}
	return objects
}

func (in region) holds(o *object) bool {
	switch in.reading {
	case effective:
		return o.id().EffectiveNamespace() == in.namespace
	case literal:
		return o.id().Namespace == in.namespace
	case original:
		return o.originalID().EffectiveNamespace() == in.namespace
	}
	return true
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
