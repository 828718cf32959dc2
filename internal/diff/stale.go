package diff

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// A use is one place where the running pods of a workload read a ConfigMap or a Secret.
type use struct {
	Neighbour
	// keys are nil if it reads them all.
	keys []string
	// isLive is set for a whole volume, whose files the kubelet updates. Variables and subPath mounts stay as they are.
	isLive bool
}

// usesAmong finds the uses by workloads whose pods outlast the change.
func usesAmong(neighbours []Neighbour, known kinds.Table) map[manifest.ID][]use {
	uses := map[manifest.ID][]use{}
	for _, n := range neighbours {
		if n.Before == nil || n.After == nil || !known.Restarts(n.After) || replicasOf(n.Before) == 0 ||
			replicasOf(n.After) == 0 || replacesAllPods(n.Before, n.After, known) {
			continue
		}
		for _, ref := range known.References(n.After) {
			kind, keys := ref.Target.GroupKind(), ref.Path.Keys()
			if ref.InPod && (kind == kinds.ConfigMap || kind == kinds.Secret) && !slices.Contains(keys, "imagePullSecrets") {
				uses[ref.Target] = append(uses[ref.Target], useAt(n, ref.Path))
			}
		}
	}
	return uses
}

func replacesAllPods(before, after *manifest.Object, known kinds.Table) bool {
	return before != after && rolls(before, after) && partitionOf(after) == 0 &&
		slices.ContainsFunc(known.PodSources(before, after), func(source kinds.PodSource) bool {
			return !reflect.DeepEqual(source.Path.Counterpart(before.Object), source.Path.Counterpart(after.Object))
		})
}

func useAt(n Neighbour, at manifest.Path) use {
	u, holder := use{Neighbour: n}, at.Holder(n.After.Object)
	for _, pattern := range []string{"key", "items/key"} {
		for _, key := range manifest.Find[string](holder, nil, pattern) {
			u.keys = append(u.keys, key)
		}
	}
	volumes := slices.IndexFunc(at, func(step manifest.Step) bool { return step.Key == "volumes" })
	if volumes < 0 {
		return u
	}
	u.isLive = true
	pod, _ := at[:volumes].Lookup(n.After.Object)
	for _, mount := range manifest.Find[manifest.Fields](pod, nil, "containers/volumeMounts") {
		if mount["name"] == at[volumes+1].Name && (mount["subPath"] != nil || mount["subPathExpr"] != nil) {
			u.isLive = false
		}
	}
	return u
}

// findStaleUsers takes the unmasked sides of an object that changes in place.
func (c *Change) findStaleUsers(before, after *manifest.Object, around *Surroundings) {
	fields := under("data", "binaryData")
	if !after.Is(kinds.ConfigMap) && !after.Is(kinds.Secret) || !slices.ContainsFunc(c.Fields, coveredBy(fields)) {
		return
	}
	changed := changedKeys(mask.MergeStringData(before), mask.MergeStringData(after))
	var stale, mounted, reloaded []string
	for _, u := range around.users()[after.ID()] {
		switch {
		case u.keys != nil && !slices.ContainsFunc(u.keys, func(key string) bool { return changed[key] }):
		case isReloaded(u.After, after):
			reloaded = append(reloaded, u.name())
		case u.isLive:
			mounted = append(mounted, u.name())
		default:
			stale = append(stale, u.name())
		}
	}
	say := func(kind ConsequenceKind, names []string, format string) {
		if len(names) > 0 {
			c.follows(kind, fields, format, diag.Some(slices.Compact(slices.Sorted(slices.Values(names))), 3))
		}
	}
	mounted = slices.DeleteFunc(mounted, func(name string) bool { return slices.Contains(stale, name) })
	say(NoRestart, stale, "does not restart %s: the pods keep the old values")
	say(NoRestart, mounted, "does not restart %s: only the mounted files change")
	say(Reloaded, reloaded, "restarts %s, if Reloader runs")
}

func coveredBy(paths []manifest.Path) func(manifest.Path) bool {
	return func(field manifest.Path) bool {
		return slices.ContainsFunc(paths, func(path manifest.Path) bool { return path.Covers(field) })
	}
}

func changedKeys(before, after *manifest.Object) map[string]bool {
	changed := map[string]bool{}
	for _, field := range []string{"data", "binaryData"} {
		old, now := manifest.Get[manifest.Fields](before.Object, field), manifest.Get[manifest.Fields](after.Object, field)
		for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now)) {
			changed[key] = changed[key] || !reflect.DeepEqual(old[key], now[key])
		}
	}
	return changed
}

// isReloaded reports whether a workload asks Stakater's Reloader to restart it when a ConfigMap or Secret changes.
func isReloaded(workload, source *manifest.Object) bool {
	const group = "reloader.stakater.com/"
	own := strings.ToLower(source.GetKind()) + "." + group
	asks := func(annotations manifest.Fields) bool {
		names := strings.FieldsFunc(manifest.Get[string](annotations, own+"reload"), func(r rune) bool {
			return r == ',' || r == ' '
		})
		return annotations[group+"auto"] == "true" || annotations[own+"auto"] == "true" ||
			annotations[group+"search"] == "true" && source.Annotation(group+"match") == "true" ||
			slices.ContainsFunc(names, func(pattern string) bool {
				matches, _ := regexp.MatchString("^(?:"+pattern+")$", source.GetName()) // a bad pattern matches nothing
				return matches
			})
	}
	return source.Annotation(group+"ignore") != "true" &&
		(asks(manifest.Get[manifest.Fields](workload.Object, "metadata", "annotations")) ||
			asks(manifest.Get[manifest.Fields](workload.Object, "spec", "template", "metadata", "annotations")))
}
