package pipeline

import (
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/history"
)

// An object is a resource, with the ids that kustomize would read from its YAML at each use.
type object struct {
	*resource.Resource
	ids      []resid.ResId // the earlier ones, and then the current one
	schemas  int           // the build's count when they were read
	place    int           // in its set
	deleted  bool
	versions history.Versions
	lists    Lists
}

func (o *object) id() resid.ResId           { return o.ids[len(o.ids)-1] }
func (o *object) originalID() resid.ResId   { return o.ids[0] }
func (o *object) earlierIDs() []resid.ResId { return o.ids[:len(o.ids)-1] }

// record notes what step made of the object. A nil step is not recorded.
func (o *object) record(step *history.Step) {
	if step != nil && !o.IsNilOrEmpty() {
		o.versions = o.versions.After(step, o.YNode())
		if last := len(o.versions) - 1; step.Kind == history.MergePatch {
			o.versions[last].MergeKeys = mergeKeysIn(o.versions[last-1].Tree, o.versions[last].Tree)
		}
	}
}

func (b *build) recordRemoval(step *history.Step, o *object) {
	if step != nil {
		b.history.Removed = append(b.history.Removed, o.versions.EndedBy(step))
	}
}

// recordMatch notes that an entry has chosen some objects, or none.
func (s *set) recordMatch(match history.Match, matched bool) {
	if match.Step == nil {
		return
	}
	match.Matched = matched
	if !matched && match.Target != nil {
		match.Objects = s.currentIDs()
	}
	s.b.history.Matches = append(s.b.history.Matches, match)
}

// An idKey is equal for two ids if kustomize takes them for the same.
type idKey struct{ group, version, kind, namespace, name string }

func keyOf(id resid.ResId) idKey {
	return idKey{id.Group, id.Version, id.Kind, id.EffectiveNamespace(), id.Name}
}

// A set is a list of objects with no two ids alike. That is stricter than krusty, which allows a clash for a while.
type set struct {
	b       *build
	objects []*object // with the deleted ones
	byID    map[idKey]*object
	schemas int
	// changes lists an object each time that it is added or changed. What is derived from objects keeps its
	// own place in this list, and catches up when it is next needed.
	changes []*object
	indexes indexes
	// annotated is that place for the annotations of transformers.
	annotated int
}

func (b *build) newSet() *set { return &set{b: b, byID: map[idKey]*object{}, schemas: b.schemas} }

// all returns the objects in order.
func (s *set) all() []*object {
	return slices.DeleteFunc(slices.Clone(s.objects), func(o *object) bool { return o.deleted })
}

func (s *set) add(o *object) error {
	if err := s.followSchema(); err != nil {
		return err
	}
	if o.ids == nil || o.schemas != s.schemas {
		s.readIDs(o)
	}
	o.place, s.objects = len(s.objects), append(s.objects, o)
	return s.register(o)
}

func (s *set) readIDs(o *object) { o.ids, o.schemas = append(o.PrevIds(), o.CurId()), s.schemas }

func (s *set) register(o *object) error {
	key := keyOf(o.id())
	if s.byID[key] != nil {
		return unsupportedf("two objects with one name")
	}
	s.byID[key], s.changes = o, append(s.changes, o)
	return nil
}

// change calls edit for each object, and then takes note of what became of them.
func (s *set) change(step *history.Step, objects []*object, edit func(*object) error) error {
	for _, o := range objects {
		if err := edit(o); err != nil {
			return err
		}
		o.record(step)
		if o.IsNilOrEmpty() {
			s.b.recordRemoval(step, o)
		}
	}
	return s.refresh(objects)
}

// transform runs one of kustomize's transformers on each object alone.
func (s *set) transform(step *history.Step, objects []*object, t resmap.Transformer) error {
	return s.change(step, objects, func(o *object) error { return t.Transform(s.b.factory.FromResource(o.Resource)) })
}

// refresh reads the objects' ids again. All the old ones go first, since two objects may have swapped names.
func (s *set) refresh(objects []*object) error {
	for _, o := range objects {
		delete(s.byID, keyOf(o.id()))
	}
	for _, o := range objects {
		o.deleted = o.IsNilOrEmpty()
		if o.deleted {
			s.changes = append(s.changes, o)
			continue
		}
		s.readIDs(o)
		if err := s.register(o); err != nil {
			return err
		}
	}
	return nil
}

// followSchema reads all the ids again if an openapi field has come since, and may have changed their scope.
func (s *set) followSchema() error {
	if s.schemas == s.b.schemas {
		return nil
	}
	s.schemas = s.b.schemas
	return s.refresh(s.all())
}

// resMapOf makes kustomize's own kind of list. Its Append would compare each object with all the others.
func resMapOf(objects []*object) resmap.ResMap {
	m := resmap.New()
	_ = m.ApplyFilter(kio.FilterFunc(func([]*yaml.RNode) ([]*yaml.RNode, error) { return nodesOf(objects), nil }))
	return m
}

func nodesOf(objects []*object) []*yaml.RNode {
	nodes := make([]*yaml.RNode, len(objects))
	for i, o := range objects {
		nodes[i] = &o.RNode
	}
	return nodes
}

// inOrder sorts objects as their set has them, and leaves out the deleted and the repeated.
func inOrder(objects []*object) []*object {
	objects = slices.DeleteFunc(objects, func(o *object) bool { return o.deleted })
	slices.SortFunc(objects, func(a, b *object) int { return a.place - b.place })
	return slices.Compact(objects)
}
