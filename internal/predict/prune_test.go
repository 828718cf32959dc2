package predict

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestNewPrune(t *testing.T) {
	configMaps := schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	jobs := schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}
	for allowlist, want := range map[string][]schema.GroupVersionKind{
		"core/v1/ConfigMap batch/v1/Job": {configMaps, jobs},
		"/v1/ConfigMap":                  {configMaps},
		"v1/ConfigMap":                   nil,
		"batch/v1/Job batch/v1/Job/a":    nil,
	} {
		got, err := NewPrune("app=web", strings.Fields(allowlist))
		if (err != nil) != (want == nil) || err == nil && (got.Selector != "app=web" || !slices.Equal(got.Kinds, want)) {
			t.Errorf("%s: got %v, %v, want %v", allowlist, got, err, want)
		}
	}
}

func TestTheAllowlistHasKubectlsKinds(t *testing.T) {
	const want = "ConfigMap CronJob.batch DaemonSet.apps Deployment.apps Endpoints Ingress.networking.k8s.io " +
		"Job.batch Namespace PersistentVolume PersistentVolumeClaim Pod ReplicaSet.apps ReplicationController " +
		"Secret Service StatefulSet.apps"
	prune, err := NewPrune("", kubectlAllowlist)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, kind := range prune.Kinds {
		got = append(got, kind.GroupKind().String())
	}
	slices.Sort(got)
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got %v", got)
	}
}
