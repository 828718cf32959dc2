package order

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A node is an object and all that decides its place.
type node struct {
	object *manifest.Object
	id     manifest.ID
	wave   int
	stage  stage
	tie    int
	needs  []need
	// pulledBy is the object for whose sake a Namespace or CRD left its own wave.
	pulledBy *node
}

// A need is an object that must exist first. The relation reads "A relation B".
type need struct {
	*node
	relation string
}

const (
	livesIn   = "is in"
	definedBy = "is defined by"
	depends   = "depends on"
)

// A catalogue finds the nodes that others name. The input may hold an object more than once.
type catalogue struct {
	byID, byName map[manifest.ID][]*node
	definitions  map[schema.GroupKind][]*node
}

func newGraph(objects []*manifest.Object) (nodes []*node, warnings []string, err error) {
	stages := newStages()
	all := catalogue{byID: map[manifest.ID][]*node{}, byName: map[manifest.ID][]*node{}, definitions: map[schema.GroupKind][]*node{}}
	for i, object := range objects {
		n := &node{object: object, id: object.ID(), tie: i}
		n.stage = stages.of(n.id.GroupKind())
		if n.wave, err = syncWave(object); err != nil {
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
				warnings = append(warnings, fmt.Sprintf("%s: %s depends on %s, which is not in the input", n.object.Pos, n.id, target.Qualified()))
			}
			for _, other := range found {
				n.needs = append(n.needs, need{other, depends})
			}
		}
	}
	return nodes, warnings, nil
}

// needFirst also brings a Namespace or CRD forward to the wave of its first user, as Argo CD does.
func (n *node) needFirst(others []*node, relation string) {
	for _, other := range others {
		n.needs = append(n.needs, need{other, relation})
		if n.wave < other.wave {
			other.wave, other.pulledBy = n.wave, n
		}
	}
}

func (c catalogue) add(n *node) {
	c.byID[n.id] = append(c.byID[n.id], n)
	c.byName[withoutNamespace(n.id)] = append(c.byName[withoutNamespace(n.id)], n)
	if n.id.GroupKind() == kinds.CRD {
		spec := n.object.Object["spec"]
		kind := schema.GroupKind{Group: manifest.Get[string](spec, "group"), Kind: manifest.Get[string](spec, "names", "kind")}
		c.definitions[kind] = append(c.definitions[kind], n)
	}
}

// find allows for a namespace that is left to kubectl's -n, or that kustomize put on a cluster-scoped object.
func (c catalogue) find(id manifest.ID) []*node {
	if exact := c.byID[id]; exact != nil {
		return exact
	}
	if id.Namespace == "" {
		return c.byName[id]
	}
	return c.byID[withoutNamespace(id)]
}

func (c catalogue) isNamespaced(id manifest.ID) bool {
	if crds := c.definitions[id.GroupKind()]; crds != nil {
		return manifest.Get[string](crds[0].object.Object, "spec", "scope") != "Cluster"
	}
	kind, _ := kinds.Lookup(id.GroupKind())
	return !kind.ClusterScoped
}

func withoutNamespace(id manifest.ID) manifest.ID {
	id.Namespace = ""
	return id
}
