package order

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/crd"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A vertex is an object and all that decides its place.
type vertex struct {
	object *manifest.Object
	id     manifest.ID
	wave   int
	stage  stage
	tie    int
	needs  []need
	// pulledBy is the object that moved a Namespace or CRD out of its own wave.
	pulledBy *vertex
}

// A need is an object that must exist first. The relation reads "A relation B".
type need struct {
	*vertex
	relation string
}

const (
	livesIn   = "is in"
	definedBy = "is defined by"
	depends   = "depends on"
)

// An index finds the nodes that others name. The input may hold an object more than once.
type index struct {
	byID, byName map[manifest.ID][]*vertex
	definitions  map[schema.GroupKind][]*vertex
}

func newGraph(objects []*manifest.Object) (nodes []*vertex, warnings []diag.Diagnostic, err error) {
	stages := newStages()
	all := index{
		byID: map[manifest.ID][]*vertex{}, byName: map[manifest.ID][]*vertex{}, definitions: map[schema.GroupKind][]*vertex{},
	}
	for i, object := range objects {
		n := &vertex{object: object, id: object.ID(), tie: i}
		n.stage = stages.of(n.id.GroupKind())
		n.wave, err = syncWave(object)
		if err != nil {
			return nil, nil, err
		}
		all.add(n)
		nodes = append(nodes, n)
	}
	for _, n := range nodes {
		n.needFirst(all.definitions[n.id.GroupKind()], definedBy)
		if all.isNamespaced(n.id) {
			n.needFirst(all.byName[manifest.ID{Kind: kinds.Namespace.Kind, Name: n.id.Namespace}], livesIn)
		}
		targets, err := dependsOn(n.object)
		if err != nil {
			return nil, nil, err
		}
		for _, target := range targets {
			found := all.find(target)
			if len(found) == 0 {
				warnings = append(warnings, n.object.Pos.Warningf("missing-dependency",
					"%s depends on %s, which is not in the input", n.id, target.Qualified()))
			}
			for _, other := range found {
				n.needs = append(n.needs, need{other, depends})
			}
		}
	}
	return nodes, warnings, nil
}

// needFirst also brings a Namespace or CRD forward to the wave of its first user, as Argo CD does.
func (n *vertex) needFirst(others []*vertex, relation string) {
	for _, other := range others {
		n.needs = append(n.needs, need{other, relation})
		if n.wave < other.wave {
			other.wave, other.pulledBy = n.wave, n
		}
	}
}

func (c index) add(n *vertex) {
	c.byID[n.id] = append(c.byID[n.id], n)
	c.byName[withoutNamespace(n.id)] = append(c.byName[withoutNamespace(n.id)], n)
	if n.id.GroupKind() == kinds.CRD {
		kind := crd.Read(n.object).Kind
		c.definitions[kind] = append(c.definitions[kind], n)
	}
}

// find allows for a namespace that is left to kubectl's -n, or that kustomize put on a cluster-scoped object.
func (c index) find(id manifest.ID) []*vertex {
	if exact := c.byID[id]; exact != nil {
		return exact
	}
	if id.Namespace == "" {
		return c.byName[id]
	}
	return c.byID[withoutNamespace(id)]
}

func (c index) isNamespaced(id manifest.ID) bool {
	if crds := c.definitions[id.GroupKind()]; crds != nil {
		return !crd.Read(crds[0].object).ClusterScoped
	}
	kind, _ := kinds.Lookup(id.GroupKind())
	return !kind.ClusterScoped
}

func withoutNamespace(id manifest.ID) manifest.ID {
	id.Namespace = ""
	return id
}
