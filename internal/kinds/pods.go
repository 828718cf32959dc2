package kinds

import (
	"kmt/internal/manifest"
)

// A PodSpec is one description of pods inside an object.
type PodSpec struct {
	Path     manifest.Path // of the spec
	Spec     manifest.Fields
	Metadata manifest.Fields // the pods' labels and annotations; may be nil
}

// PodSpecs returns the pod specs in o. In a custom kind that kmt does not know, they are found by shape.
func PodSpecs(o *manifest.Object) []PodSpec {
	var specs []PodSpec
	add := func(at manifest.Path, template manifest.Fields) {
		if spec, ok := template["spec"].(manifest.Fields); ok {
			specs = append(specs, PodSpec{
				Path: at.Key("spec"), Spec: spec, Metadata: manifest.Get[manifest.Fields](template, "metadata"),
			})
		}
	}
	gvk := o.GroupVersionKind()
	if kind, known := Lookup(gvk.GroupKind()); known || Types().Recognizes(gvk) {
		for _, pattern := range kind.PodTemplates {
			for at, template := range manifest.Find[manifest.Fields](o.Object, nil, pattern) {
				add(at, template)
			}
		}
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

// Restarts reports whether a change to o's pod template replaces its running pods.
// A custom kind that kmt does not know is taken to, if it is shaped like a Deployment.
func Restarts(o *manifest.Object) bool {
	if kind, known := Lookup(o.GroupVersionKind().GroupKind()); known {
		return kind.Restarts
	}
	return manifest.Get[any](o.Object, "spec", "selector") != nil &&
		manifest.Get[any](o.Object, "spec", "template", "spec", "containers") != nil
}
