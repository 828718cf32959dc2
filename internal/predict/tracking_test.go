package predict

import (
	"reflect"
	"testing"
)

func TestWithTracking(t *testing.T) {
	const (
		flux     = "kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system"
		id       = "annotations: {argocd.argoproj.io/tracking-id: 'shop:/Service:prod/web'}"
		instance = "labels: {app.kubernetes.io/instance: shop}"
		own      = "labels: {app.kubernetes.io/instance: own}"
	)
	for name, test := range map[string]struct{ tool, live, desired, want string }{
		"Flux":                  {"Flux", "labels: {old: a, " + flux + "}", "labels: {b: c}", "labels: {b: c, " + flux + "}"},
		"null labels":           {"Flux", "labels: {" + flux + "}", "labels: null", "labels: {" + flux + "}"},
		"instance under Flux":   {"Flux", instance, "", ""},
		"Argo CD by label":      {"Argo CD", instance, "", instance},
		"Argo CD by annotation": {"Argo CD", instance + ", " + id, "", id},
		"annotation, own label": {"Argo CD", instance + ", " + id, own, own + ", " + id},
	} {
		metadata := func(entries string) string { return "metadata: {" + entries + "}" }
		desired := object(t, metadata(test.desired))
		got := withTracking(desired, object(t, metadata(test.live)), test.tool)
		if !reflect.DeepEqual(got, object(t, metadata(test.want))) {
			t.Errorf("%s: got %v, want %s", name, got.Object, test.want)
		}
		if !reflect.DeepEqual(desired, object(t, metadata(test.desired))) {
			t.Errorf("%s: the input became %v", name, desired.Object)
		}
	}
	if desired := object(t, service); withTracking(desired, nil, "Flux") != desired {
		t.Error("a new object was changed")
	}
}
