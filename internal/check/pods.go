package check

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// pods are those of one template.
type pods struct {
	owner  manifest.ID
	spec   manifest.Fields
	labels labels.Set
	// past returns each value that a label had during the build.
	past func(key string) []string
}

// everHad reports whether the pods have had each of some labels.
func (p *pods) everHad(wanted labels.Set) bool {
	for key, value := range wanted {
		if p.labels[key] != value && !slices.Contains(p.past(key), value) {
			return false
		}
	}
	return true
}

// A podIndex has the pods and the endpoints of a build, and of the other apps of its cluster.
type podIndex struct {
	known     kinds.Table
	all       []*pods
	byLabel   map[[2]string][]*pods
	keys      map[string]bool
	endpoints map[string][]string // namespaces, by the name of the Service
}

func podsIn(in *checkedInput) *podIndex {
	index := &podIndex{
		known: in.known, byLabel: map[[2]string][]*pods{}, keys: map[string]bool{}, endpoints: map[string][]string{},
	}
	for _, o := range in.objects {
		index.add(o.Object.Object, o.Values)
	}
	for o := range in.neighbours() {
		index.add(o, func(manifest.Path) []string { return nil })
	}
	return index
}

func (index *podIndex) add(o *manifest.Object, past func(manifest.Path) []string) {
	id := o.ID()
	switch id.Kind {
	case "Endpoints":
		index.endpoints[id.Name] = append(index.endpoints[id.Name], id.Namespace)
	case "EndpointSlice":
		name := o.Label("kubernetes.io/service-name")
		index.endpoints[name] = append(index.endpoints[name], id.Namespace)
	}
	add := func(at manifest.Path, metadata, spec manifest.Fields) {
		p := &pods{owner: id, spec: spec, labels: labelSet(manifest.Get[manifest.Fields](metadata, "labels"))}
		p.past = func(key string) []string { return past(at.Key("labels", key)) }
		index.all = append(index.all, p)
		for key, value := range p.labels {
			index.byLabel[[2]string{key, value}] = append(index.byLabel[[2]string{key, value}], p)
			index.keys[key] = true
		}
	}
	for _, pod := range index.known.PodSpecs(o) {
		add(pod.Path[:len(pod.Path)-1].Key("metadata"), pod.Metadata, pod.Spec)
	}
	kind, _ := index.known.Lookup(id.GroupKind())
	for _, pattern := range kind.PodMetadata {
		for at, metadata := range manifest.Find[manifest.Fields](o.Object, nil, pattern) {
			add(at, metadata, nil)
		}
	}
}

// selected returns the pods that have some labels, and may be in a namespace.
func (index *podIndex) selected(wanted labels.Set, namespace string) (found []*pods) {
	fewest, selector := index.all, labels.ValidatedSetSelector(wanted)
	for key, value := range wanted {
		if some := index.byLabel[[2]string{key, value}]; len(some) < len(fewest) {
			fewest = some
		}
	}
	for _, p := range fewest {
		if mayShare(p.owner.Namespace, namespace) && selector.Matches(p.labels) {
			found = append(found, p)
		}
	}
	return found
}

func (index *podIndex) hasEndpoints(service manifest.ID) bool {
	return anyMayShare(index.endpoints[service.Name], service.Namespace)
}

func labelSet(pairs manifest.Fields) labels.Set {
	set := labels.Set{}
	for key, value := range pairs {
		set[key] = fmt.Sprint(value)
	}
	return set
}
