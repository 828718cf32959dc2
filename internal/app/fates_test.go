package app

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/manifest"
)

// randomCluster deals some of a few objects to some of a few apps. Each object says which app had it.
func randomCluster(r *rand.Rand) *Set {
	cluster := &Cluster{Name: "cluster"}
	for _, name := range []string{"a", "b", "c", "d"} {
		if r.IntN(4) == 0 {
			continue
		}
		a := &App{Cluster: cluster, Kind: Kustomization, Name: name, ID: manifest.ID{Name: name}}
		for _, i := range r.Perm(6)[:r.IntN(4)] {
			o := manifest.New(manifest.Fields{
				"apiVersion": "v1", "kind": "ConfigMap", "metadata": manifest.Fields{"name": fmt.Sprint(i)},
				"data": manifest.Fields{"v": fmt.Sprint(r.IntN(2))},
			})
			o.Pos.File = name
			a.Objects = append(a.Objects, o)
		}
		cluster.Apps = append(cluster.Apps, a)
	}
	return &Set{Clusters: []*Cluster{cluster}}
}

func TestEveryObjectIsInOneTransition(t *testing.T) {
	labels := func(objects []*manifest.Object) (labels []string) {
		for _, o := range objects {
			labels = append(labels, o.Pos.File+"/"+o.GetName())
		}
		return slices.Sorted(slices.Values(labels))
	}
	moves := 0
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		group := Pairs(randomCluster(r), randomCluster(r))[0]
		transition := Transitions(group, func(...string) bool { return true }, func(string) bool { return true })
		var had, has, before, after []*manifest.Object
		for _, p := range group {
			change := transition(p)
			had, has = append(had, p.Old.objects()...), append(has, p.New.objects()...)
			before, after = append(before, change.Before...), append(after, change.After...)
			for id, fate := range change.Fates {
				if fate.From == "" {
					continue
				}
				moves++
				if place := (Place{ID: id}); !p.New.places()[place] || p.Old.places()[place] {
					t.Fatalf("seed %d: %s is not new to the app that it moves to", seed, id)
				}
			}
		}
		if difference := cmp.Diff(labels(had), labels(before)) + cmp.Diff(labels(has), labels(after)); difference != "" {
			t.Fatalf("seed %d:\n%s", seed, difference)
		}
	}
	if moves == 0 {
		t.Error("nothing moved")
	}
}
