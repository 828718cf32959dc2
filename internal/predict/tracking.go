package predict

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kmt/internal/manifest"
)

// withTracking adds to desired what Flux or Argo CD adds to it before applying.
func withTracking(desired, live *manifest.Object, tool string) *manifest.Object {
	if live == nil {
		return desired
	}
	marks := [][2]string{
		{"labels", "kustomize.toolkit.fluxcd.io/name"}, {"labels", "kustomize.toolkit.fluxcd.io/namespace"},
		{"labels", "argocd.argoproj.io/instance"},
		{"annotations", "argocd.argoproj.io/tracking-id"}, {"annotations", "argocd.argoproj.io/installation-id"},
	}
	// Argo CD's older way of tracking uses a label that anyone may set, and so may mean to remove.
	const instance = "app.kubernetes.io/instance"
	if tool == "Argo CD" && live.Annotation("argocd.argoproj.io/tracking-id") == "" {
		marks = append(marks, [2]string{"labels", instance})
	}
	for _, mark := range marks {
		value := manifest.Get[string](live.Object, "metadata", mark[0], mark[1])
		if value != "" && manifest.Get[any](desired.Object, "metadata", mark[0], mark[1]) == nil {
			desired = desired.WithOwnMetadata()
			if manifest.Get[any](desired.Object, "metadata", mark[0]) == nil {
				unstructured.RemoveNestedField(desired.Object, "metadata", mark[0])
			}
			// the server refuses labels that are no mapping
			_ = unstructured.SetNestedField(desired.Object, value, "metadata", mark[0], mark[1])
		}
	}
	return desired
}
