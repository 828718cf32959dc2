package diff

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// A use is one place where the pods of a workload read a ConfigMap or a Secret.
type use struct {
	Neighbour
	// keys are nil if it reads them all.
	keys []string
	// isLive is set for a whole volume, whose files the kubelet updates. Variables and subPath mounts stay as they are.
	isLive bool
	// isRequired says that a pod does not start without the object and, unless they are subPaths, the keys.
	isRequired, hasSubPaths bool
	// outlasts says that running pods outlast the change.
	outlasts func() bool
}

func usesAmong(neighbours []Neighbour, known kinds.Table) map[manifest.ID][]use {
	uses := map[manifest.ID][]use{}
	for _, n := range neighbours {
		if n.After == nil || !known.Restarts(n.After) || replicasOf(n.After) == 0 {
			continue
		}
		outlasts := sync.OnceValue(func() bool {
			return n.Before != nil && replicasOf(n.Before) != 0 &&
				(!rolls(n.Before, n.After) || partitionOf(n.After) > 0 || !podsDiffer(n.Before, n.After, known))
		})
		for _, ref := range known.References(n.After) {
			kind, keys := ref.Target.GroupKind(), ref.Path.Keys()
			if !ref.InPod || kind != kinds.ConfigMap && kind != kinds.Secret || slices.Contains(keys, "imagePullSecrets") {
				continue
			}
			if u, isRead := useAt(n, ref.Path); isRead {
				u.outlasts = outlasts
				uses[ref.Target] = append(uses[ref.Target], u)
			}
		}
	}
	return uses
}

// useAt also reports whether a container reads it.
func useAt(n Neighbour, at manifest.Path) (u use, isRead bool) {
	holder := at.Holder(n.After.Object)
	u = use{Neighbour: n, isRequired: holder["optional"] != true}
	for _, pattern := range []string{"key", "items/key"} {
		for _, key := range manifest.Find[string](holder, nil, pattern) {
			u.keys = append(u.keys, key)
		}
	}
	volumes := slices.IndexFunc(at, func(step manifest.Step) bool { return step.Key == "volumes" })
	if volumes < 0 {
		return u, true
	}
	pod, _ := at[:volumes].Lookup(n.After.Object)
	var subPaths []string
	mounts := 0
	for _, list := range []string{"containers", "initContainers"} {
		for _, mount := range manifest.Find[manifest.Fields](pod, nil, list+"/volumeMounts") {
			if mount["name"] != at[volumes+1].Name {
				continue
			}
			mounts++
			if subPath := manifest.Get[string](mount, "subPath"); subPath != "" {
				subPaths = append(subPaths, subPath)
			}
		}
	}
	u.isLive = subPaths == nil
	if u.keys == nil && len(subPaths) == mounts {
		u.keys, u.hasSubPaths = subPaths, true
	}
	return u, mounts > 0 || !kinds.IsBuiltin(n.After.ID().Group) // an operator may mount it
}

// findUsers takes the unmasked sides of an object that changes in place, or that is removed.
func (c *Change) findUsers(before, after *manifest.Object, around *Surroundings) {
	fields := under("data", "binaryData")
	if !before.Is(kinds.ConfigMap) && !before.Is(kinds.Secret) ||
		after != nil && !slices.ContainsFunc(c.Fields, coveredBy(fields)) {
		return
	}
	old, now := dataOf(before), dataOf(after)
	differs := func(key string) bool { return !reflect.DeepEqual(old[key], now[key]) }
	isGone := func(key string) bool { return old[key] != nil && now[key] == nil }
	var broken, stale, mounted, reloaded []string
	for _, u := range around.users()[before.ID()] {
		switch {
		case u.isRequired && (after == nil || !u.hasSubPaths && slices.ContainsFunc(u.keys, isGone)):
			broken = append(broken, u.name())
		case after == nil || u.keys != nil && !slices.ContainsFunc(u.keys, differs) || !u.outlasts():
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
	if after == nil {
		say(StillNeeded, broken, "new pods of %s cannot start without it")
	} else {
		say(StillNeeded, broken, "new pods of %s cannot start without a key that is removed")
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

// dataOf takes nil too.
func dataOf(o *manifest.Object) manifest.Fields {
	data := manifest.Fields{}
	if o != nil {
		o = mask.MergeStringData(o)
		maps.Copy(data, manifest.Get[manifest.Fields](o.Object, "data"))
		maps.Copy(data, manifest.Get[manifest.Fields](o.Object, "binaryData"))
	}
	return data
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
