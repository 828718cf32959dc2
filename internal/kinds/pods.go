package kinds

import (
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kmt/internal/manifest"
)

// A PodSpec is one description of pods inside an object.
type PodSpec struct {
	Path     manifest.Path // of the spec
	Spec     manifest.Fields
	Metadata manifest.Fields // the pods' labels and annotations; may be nil
}

// SchedulingSelectors are the selectors of pods in a pod spec. Generated configurations have them in this order.
var SchedulingSelectors = []string{
	"affinity/podAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels",
	"affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels",
	"affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels",
	"affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels",
	"topologySpreadConstraints/labelSelector/matchLabels",
}

// PodSpecs returns the pod specs in o. In a custom kind of whose pods kmt's own table says nothing, they are found by
// shape too.
func (t Table) PodSpecs(o *manifest.Object) []PodSpec {
	var specs []PodSpec
	add := func(at manifest.Path, template manifest.Fields) {
		isRepeat := slices.ContainsFunc(specs, func(pod PodSpec) bool { return at.Key("spec").Covers(pod.Path) })
		if spec, ok := template["spec"].(manifest.Fields); ok && !isRepeat {
			specs = append(specs, PodSpec{
				Path: at.Key("spec"), Spec: spec, Metadata: manifest.Get[manifest.Fields](template, "metadata"),
			})
		}
	}
	gvk := o.GroupVersionKind()
	kind, _ := t.Lookup(gvk.GroupKind())
	for _, pattern := range kind.PodTemplates {
		for at, template := range manifest.Find[manifest.Fields](o.Object, nil, pattern) {
			add(at, template)
		}
	}
	if own, _ := Lookup(gvk.GroupKind()); own.PodTemplates != nil || own.PodSpecs != nil || IsBuiltin(gvk.Group) {
		return specs
	}
	manifest.Walk(o.Object["spec"], manifest.Keys("spec"), func(at manifest.Path, value any) bool {
		for range manifest.Find[string](manifest.Get[[]any](value, "spec", "containers"), nil, "image") {
			add(at, manifest.Get[manifest.Fields](value))
			return false
		}
		return true
	})
	return specs
}

// A PodSource is a part of an object from which its pods are made.
type PodSource struct {
	Path manifest.Path
	// Spec is the pod spec that it is in or, for a template, that it holds.
	Spec manifest.Path
}

// PodSources returns the pod templates of an object as it is after a change. For a kind that has a pod's fields among
// others, it adds those that either side has.
func (t Table) PodSources(before, after *manifest.Object) (sources []PodSource) {
	for _, pod := range t.PodSpecs(after) {
		sources = append(sources, PodSource{pod.Path[:len(pod.Path)-1], pod.Path})
	}
	kind, _ := t.Lookup(after.GroupVersionKind().GroupKind())
	patterns := slices.Clone(kind.RestartsOn)
	if sources == nil {
		patterns = slices.Concat(patterns, kind.PodMetadata, kind.Containers, kind.Images)
	}
	for _, spec := range kind.PodSpecs {
		for field := range reflect.TypeFor[corev1.PodSpec]().Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			patterns = append(patterns, path.Join(spec, name))
		}
	}
	for _, pattern := range slices.DeleteFunc(patterns, func(p string) bool { return slices.Contains(kind.Except, p) }) {
		for _, o := range []*manifest.Object{after, before} {
			for at := range manifest.Find[any](o.Object, nil, pattern) {
				sources = append(sources, PodSource{at, at[:1]})
			}
		}
	}
	return sources
}

// Restarts reports whether a change to o's pod template replaces its running pods.
// A custom kind that kmt's own table lacks is also taken to, if it is shaped like a Deployment.
func (t Table) Restarts(o *manifest.Object) bool {
	name := o.GroupVersionKind().GroupKind()
	kind, _ := t.Lookup(name)
	if _, isComplete := Lookup(name); isComplete || kind.Restarts {
		return kind.Restarts
	}
	return manifest.Get[any](o.Object, "spec", "selector") != nil &&
		manifest.Get[any](o.Object, "spec", "template", "spec", "containers") != nil
}
