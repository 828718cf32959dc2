package predict

import (
	"slices"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// withoutPlaceholders removes from a dry run's answer what the server made up
// for it, and will make up differently for the real apply. It edits after.
func withoutPlaceholders(after, desired, live *manifest.Object) *manifest.Object {
	switch {
	case after == live:
	case after.Is(kinds.Service):
		dropAllocations(after, desired, live)
	case after.Is(kinds.Pod) && live == nil:
		dropTokenVolume(after)
	}
	return after
}

func dropAllocations(after, desired, live *manifest.Object) {
	isChosen := func(pattern string, value any) bool {
		for _, o := range []*manifest.Object{desired, live} {
			if o == nil {
				continue
			}
			for _, chosen := range manifest.Find[any](o.Object, nil, pattern) {
				if chosen == value {
					return true
				}
			}
		}
		return false
	}
	spec := manifest.Get[manifest.Fields](after.Object, "spec")
	ip := manifest.Get[string](spec, "clusterIP")
	if !isChosen("spec/clusterIP", ip) && manifest.Get[any](desired.Object, "spec", "clusterIPs") == nil {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	if !isChosen("spec/healthCheckNodePort", manifest.Get[int64](spec, "healthCheckNodePort")) {
		delete(spec, "healthCheckNodePort")
	}
	for _, port := range manifest.Find[manifest.Fields](spec, nil, "ports") {
		if !isChosen("spec/ports/nodePort", manifest.Get[int64](port, "nodePort")) {
			delete(port, "nodePort")
		}
	}
}

// dropTokenVolume removes the randomly named volume that admission gives a new Pod.
func dropTokenVolume(pod *manifest.Object) {
	for pattern, key := range map[string]string{
		"spec": "volumes", "spec/containers": "volumeMounts", "spec/initContainers": "volumeMounts",
	} {
		for _, holder := range manifest.Find[manifest.Fields](pod.Object, nil, pattern) {
			holder[key] = slices.DeleteFunc(manifest.Get[[]any](holder, key), func(item any) bool {
				return strings.HasPrefix(manifest.Get[string](item, "name"), "kube-api-access-")
			})
			if len(manifest.Get[[]any](holder, key)) == 0 {
				delete(holder, key)
			}
		}
	}
}
