package diff

import (
	"slices"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

var replicasField = manifest.Keys("spec", "replicas")

// replicasOf gives the server's default for a manifest that has no number.
func replicasOf(o *manifest.Object) int64 {
	if replicas, isSet := manifest.Get[any](o.Object, "spec", "replicas").(int64); isSet {
		return replicas
	}
	return 1
}

func setsReplicas(o *manifest.Object) bool {
	return manifest.Get[any](o.Object, "spec", "replicas") != nil
}

// findLiveReset tells a number that the apply takes back from one that the user has edited.
func (c *Change) findLiveReset(desired *manifest.Object) {
	if c.Action != Changed || !setsReplicas(c.Old) || !setsReplicas(c.New) || replicasOf(c.Old) == replicasOf(c.New) {
		return
	}
	isTaken := slices.ContainsFunc(c.Notes, func(n Note) bool {
		return n.Kind == OtherOwner && replicasField.Covers(n.Field)
	})
	if isTaken || !setsReplicas(desired) {
		c.follows(ReplicasReset, []manifest.Path{replicasField}, "replicas reset from %d to %d", replicasOf(c.Old),
			replicasOf(c.New))
	}
}

// findReset is for manifests, which do not say how many replicas run. after is the unmasked new side.
func (c *Change) findReset(after *manifest.Object, known kinds.Table, around *Surroundings) {
	if !known.Restarts(c.New) {
		return
	}
	if !setsReplicas(c.New) {
		if replicasOf(c.Old) != 1 {
			c.follows(ReplicasReset, []manifest.Path{replicasField}, "replicas can reset from %d to the default, 1",
				replicasOf(c.Old))
		}
		return
	}
	id := after.ID()
	id.Group = ""
	if scaler := around.scalers()[id]; scaler != "" {
		c.follows(ReplicasReset, nil, "replicas can reset to %v, although %s scales it",
			manifest.Get[any](c.New.Object, "spec", "replicas"), scaler)
	}
}

func scalersAmong(byKind map[string][]Neighbour) map[manifest.ID]string {
	scalers := map[manifest.ID]string{}
	for _, n := range slices.Concat(byKind["HorizontalPodAutoscaler.autoscaling"], byKind["ScaledObject.keda.sh"]) {
		if n.After == nil {
			continue
		}
		ref := manifest.Get[manifest.Fields](n.After.Object, "spec", "scaleTargetRef")
		id := manifest.ID{Kind: "Deployment", Namespace: n.After.GetNamespace(), Name: manifest.Get[string](ref, "name")}
		if kind := manifest.Get[string](ref, "kind"); kind != "" { // KEDA lets it be left out
			id.Kind = kind
		}
		scalers[id] = n.name()
	}
	return scalers
}
