package diff

import (
	"cmp"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// findDataLoss takes the unmasked old side, or nil.
func (c *Change) findDataLoss(before *manifest.Object, around *Surroundings) {
	mayGo := c.Action == Removed || c.Action == Pruned || c.Action == NeedsReplace || c.Recreated != "" || c.Risk != ""
	if c.Action == Changed && dropsClaims(c.New, "whenScaled") && replicasOf(c.New) < replicasOf(c.Old) {
		c.follows(DataLoss, []manifest.Path{replicasField}, "scales down, which deletes the claims of the removed pods")
	}
	if before == nil || !mayGo {
		return
	}
	lost := c.lostWith(before, around)
	switch {
	case lost == "":
	case c.Action == Removed || c.Action == Pruned:
		c.follows(DataLoss, nil, "deleted, and %s with it", lost)
	case c.Recreated != "":
		c.follows(DataLoss, nil, "replaced, which deletes %s", lost)
	case c.Action == NeedsReplace:
		c.follows(DataLoss, nil, "a replace would delete %s", lost)
	case c.From != "" && c.Risk != "":
		c.follows(DataLoss, nil, "a deletion during the move would lose %s", lost)
	}
}

// lostWith returns words for the data that goes when an object is deleted, or "".
func (c *Change) lostWith(o *manifest.Object, around *Surroundings) string {
	switch {
	case o.Is(kinds.Claim) && !around.isRetained(o), o.Is(kinds.Volume) && reclaimPolicy(o) == "Delete":
		return "its data"
	case o.Is(kinds.CRD):
		if c.Old == nil { // it only moves
			return "every object of its kind"
		}
		return "every " + cmp.Or(manifest.Get[string](c.Old.Object, "spec", "names", "kind"), "object of its kind")
	case dropsClaims(o, "whenDeleted"):
		return "the data of its claims"
	case !o.Is(kinds.Namespace):
		return ""
	}
	var claims []string
	for _, n := range around.byKind()[kinds.Claim.String()] {
		if n.Before != nil && n.Before.GetNamespace() == o.GetName() && !around.isRetained(n.Before) {
			claims = append(claims, n.name())
		}
	}
	if claims == nil {
		return "its contents"
	}
	slices.Sort(claims)
	return "its contents (such as " + diag.Some(claims, 3) + ")"
}

// dropsClaims reports whether a StatefulSet deletes its claims on an event of its retention policy.
func dropsClaims(o *manifest.Object, event string) bool {
	return manifest.Get[string](o.Object, "spec", "persistentVolumeClaimRetentionPolicy", event) == "Delete" &&
		len(manifest.Get[[]any](o.Object, "spec", "volumeClaimTemplates")) > 0
}

// isRetained reports whether a claim is known to have a volume that outlasts it.
func (s *Surroundings) isRetained(claim *manifest.Object) bool {
	name := manifest.Get[string](claim.Object, "spec", "volumeName")
	return name != "" && slices.ContainsFunc(s.byKind()[kinds.Volume.String()], func(n Neighbour) bool {
		volume := cmp.Or(n.After, n.Before)
		return volume.GetName() == name && reclaimPolicy(volume) == "Retain"
	})
}

func reclaimPolicy(volume *manifest.Object) string {
	return cmp.Or(manifest.Get[string](volume.Object, "spec", "persistentVolumeReclaimPolicy"), "Retain")
}
