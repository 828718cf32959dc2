package diff

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/crd"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// A Neighbour is an object of the cluster, before and after the change. One side may be nil. Neither is masked.
type Neighbour struct {
	Before, After *manifest.Object
	// Shown is the name for reports, if the objects' own may be secret.
	Shown string
}

func (n Neighbour) name() string {
	id, _ := mask.Identity(cmp.Or(n.After, n.Before))
	return cmp.Or(n.Shown, id.String())
}

// Surroundings are the objects that a change may affect. Most changes ask nothing of them, so all work waits for the
// first question. Any number of goroutines may ask.
type Surroundings struct {
	byKind func() map[string][]Neighbour
	users  func() map[manifest.ID][]use
	// scalers has the name of each workload's autoscaler, by the workload's ID without its group.
	scalers     func() map[manifest.ID]string
	definitions func() map[schema.GroupKind]*crd.Definition
}

// NewSurroundings calls list at most once.
func NewSurroundings(known kinds.Table, list func() []Neighbour) *Surroundings {
	all := sync.OnceValue(list)
	s := &Surroundings{users: sync.OnceValue(func() map[manifest.ID][]use { return usesAmong(all(), known) })}
	s.byKind = sync.OnceValue(func() map[string][]Neighbour {
		byKind := map[string][]Neighbour{}
		for _, n := range all() {
			kind := cmp.Or(n.After, n.Before).GroupVersionKind().GroupKind().String()
			byKind[kind] = append(byKind[kind], n)
		}
		return byKind
	})
	s.scalers = sync.OnceValue(func() map[manifest.ID]string { return scalersAmong(s.byKind()) })
	s.definitions = sync.OnceValue(func() map[schema.GroupKind]*crd.Definition {
		return definitionsAmong(s.byKind()[kinds.CRD.String()])
	})
	return s
}

// Definition returns the CRD of a kind as it is after the change, or nil.
func (s *Surroundings) Definition(kind schema.GroupKind) *crd.Definition {
	return s.definitions()[kind]
}

// definitionsAmong keeps the first of each kind.
func definitionsAmong(crds []Neighbour) map[schema.GroupKind]*crd.Definition {
	definitions := map[schema.GroupKind]*crd.Definition{}
	for _, n := range slices.Backward(crds) {
		if n.After != nil {
			definition := crd.Read(n.After)
			definitions[definition.Kind] = definition
		}
	}
	return definitions
}

// Neighbours pairs two versions of a cluster's objects by name.
func Neighbours(before, after []*manifest.Object) []Neighbour {
	neighbours, places := make([]Neighbour, len(after)), map[manifest.ID]int{}
	for i, o := range after {
		neighbours[i].After, places[o.ID()] = o, i
	}
	for _, o := range before {
		if i, stays := places[o.ID()]; stays {
			neighbours[i].Before = o
		} else {
			neighbours = append(neighbours, Neighbour{Before: o})
		}
	}
	return neighbours
}
