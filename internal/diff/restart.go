package diff

import (
	"cmp"
	"slices"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// findRestarts says of each workload whose pod template changes what changed in it.
func findRestarts(changes []Change) {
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
		if c := &changes[i]; c.Action == Changed && c.OldID == c.ID && kinds.Restarts(c.New) && rolls(c.Old, c.New) {
			c.Restart = restartReasons(c, generations)
		}
	}
}

// rolls reports whether a workload has pods, and replaces them by itself.
func rolls(before, after *manifest.Object) bool {
	none := any(int64(0))
	return manifest.Get[any](before.Object, "spec", "replicas") != none &&
		manifest.Get[any](after.Object, "spec", "replicas") != none &&
		!manifest.Get[bool](after.Object, "spec", "paused") &&
		manifest.Get[string](after.Object, "spec", "updateStrategy", "type") != "OnDelete"
}

func restartReasons(c *Change, generations map[manifest.ID]string) []string {
	var reasons []string
	references := kinds.References(c.New)
	for _, pod := range kinds.PodSpecs(c.New) {
		template := pod.Path[:len(pod.Path)-1]
		for _, field := range c.Fields {
			if !template.Covers(field) && !field.Covers(template) {
				continue
			}
			reason := field.String()
			if pod.Path.Covers(field) && len(field) > len(pod.Path) {
				reason = field[len(pod.Path):].String()
			}
			for _, ref := range references {
				if stem := generations[ref.Target]; stem != "" && field.Covers(ref.Path) && len(field) >= len(ref.Path)-1 {
					reason = stem
				}
			}
			reason += " changed"
			if !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	return reasons
}
