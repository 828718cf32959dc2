package diff

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/predict/stored"
	"kmt/internal/realname"
)

// findRestarts says of each workload whose pods are replaced why that is. isCurrent reports whether all the pods of a
// change's old side are known to have its template.
func findRestarts(changes []Change, known kinds.Table, isCurrent func(change int) bool) {
	generations := map[manifest.ID]string{}
	for _, c := range changes {
		if c.Renamed() && c.New != nil {
			stem, _ := realname.Stem(c.ID.Name)
			if stem == c.ID.Name {
				stem = cmp.Or(c.New.Label(realname.Label), stem)
			}
			generations[c.ID] = stem
		}
	}
	for i := range changes {
		c := &changes[i]
		if c.Action != Changed || c.OldID != c.ID || c.IsNotUpdated || !known.Restarts(c.New) || !rolls(c.Old, c.New) {
			continue
		}
		c.findRestartReasons(known, generations)
		// The server has already taken defaults and spellings out of a diff with a cluster.
		if c.Method.Manager == "" && !slices.ContainsFunc(c.RestartFields, c.isPlainEdit) &&
			c.Restart != nil && !podsDiffer(c.Old, c.New, known) {
			c.Restart, c.RestartFields = nil, nil
		}
		c.heedPartition(isCurrent(i))
	}
}

// isPlainEdit reports whether a field is sure to differ on the server too, which saves working that out.
func (c *Change) isPlainEdit(field manifest.Path) bool {
	key := field[len(field)-1].Key
	return (key == "image" || key == "name" || key == "value") && field.Counterpart(c.Old.Object) != nil &&
		field.Counterpart(c.New.Object) != nil
}

// podsDiffer is false if two manifests of a workload differ only in defaults and spellings, as far as its pods go.
func podsDiffer(before, after *manifest.Object, known kinds.Table) bool {
	differs := func(source kinds.PodSource) bool {
		return !reflect.DeepEqual(source.Path.Counterpart(before.Object), source.Path.Counterpart(after.Object))
	}
	sources := known.PodSources(before, after)
	if !slices.ContainsFunc(sources, differs) || !kinds.IsBuiltin(after.ID().Group) {
		return slices.ContainsFunc(sources, differs)
	}
	old, now := stored.Pair(before, after)
	return slices.ContainsFunc(sources, func(source kinds.PodSource) bool {
		return !stored.Same(source.Path.Counterpart(old.Object), source.Path.Counterpart(now.Object))
	})
}

// heedPartition is for a StatefulSet, which updates only the pods from a given ordinal up.
func (c *Change) heedPartition(isCurrent bool) {
	before, after, replicas := partitionOf(c.Old), partitionOf(c.New), replicasOf(c.New)
	_, isKnown := manifest.Get[any](c.New.Object, "spec", "replicas").(int64)
	isKnown = isKnown || !setsReplicas(c.New) // it may be a variable, or be masked
	switch {
	case c.Restart != nil && after > 0 && !isKnown:
		c.Waiting = cmp.Or(c.Waiting, fmt.Sprintf("partition %d keeps up to %[1]d of its pods as they are", after))
	case c.Restart != nil && after >= replicas:
		c.Restart, c.Waiting = nil, cmp.Or(c.Waiting, fmt.Sprintf("partition %d keeps every pod as it is", after))
	case c.Restart != nil && after > 0:
		c.Waiting = cmp.Or(c.Waiting, fmt.Sprintf("partition %d keeps %[1]d of its %d pods as they are", after, replicas))
	case c.Restart == nil && after < min(before, replicas) && !isCurrent:
		c.Restart = []string{fmt.Sprintf("partition goes from %d to %d, which releases any pods that it held back",
			before, after)}
		c.RestartFields = []manifest.Path{partitionField}
	}
}

var partitionField = manifest.Keys("spec", "updateStrategy", "rollingUpdate", "partition")

func partitionOf(o *manifest.Object) int64 {
	return manifest.Get[int64](partitionField.Counterpart(o.Object))
}

// isRolledOut goes by the status of a live StatefulSet. It takes nil.
func isRolledOut(live *manifest.Object) bool {
	if live == nil {
		return false
	}
	revision := func(key string) string { return manifest.Get[string](live.Object, "status", key) }
	return revision("updateRevision") != "" && revision("updateRevision") == revision("currentRevision")
}

// rolls reports whether a workload has pods, and replaces them by itself.
func rolls(before, after *manifest.Object) bool {
	return replicasOf(before) != 0 && replicasOf(after) != 0 && !manifest.Get[bool](after.Object, "spec", "paused") &&
		manifest.Get[string](after.Object, "spec", "updateStrategy", "type") != "OnDelete"
}

func (c *Change) findRestartReasons(known kinds.Table, generations map[manifest.ID]string) {
	references := known.References(c.New)
	for _, source := range known.PodSources(c.Old, c.New) {
		for _, field := range c.Fields {
			if !source.Path.Overlaps(field) {
				continue
			}
			c.RestartFields = append(c.RestartFields, field)
			reason := field.String()
			if source.Spec.Covers(field) && len(field) > len(source.Spec) {
				reason = field[len(source.Spec):].String()
			}
			for _, ref := range references {
				if stem := generations[ref.Target]; stem != "" && field.Covers(ref.Path) && len(field) >= len(ref.Path)-1 {
					reason = stem
				}
			}
			reason += " changed"
			if !slices.Contains(c.Restart, reason) {
				c.Restart = append(c.Restart, reason)
			}
		}
	}
}
