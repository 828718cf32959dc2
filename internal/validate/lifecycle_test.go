package validate

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kinds"
)

func TestLatestMinorIsThatOfTheAPIModule(t *testing.T) {
	data, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	m := regexp.MustCompile(`\sk8s\.io/api v0\.(\d+)\.`).FindSubmatch(data)
	if m == nil {
		t.Fatal("go.mod does not require k8s.io/api")
	}
	if string(m[1]) != strconv.Itoa(LatestMinor) {
		t.Errorf("LatestMinor is %d, but go.mod has k8s.io/api v0.%s", LatestMinor, m[1])
	}
}

func TestLifecycleOf(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind                string
		introduced, deprecated, removed int
		replacement                     string
	}{
		{"apps/v1", "Deployment", 9, 0, 0, ""},
		{"batch/v1", "CronJob", 21, 0, 0, ""},
		{"batch/v1beta1", "CronJob", 8, 21, 25, "batch/v1"},
		{"extensions/v1beta1", "Ingress", 1, 14, 22, "networking.k8s.io/v1"},
		{"policy/v1beta1", "PodDisruptionBudget", 5, 21, 25, "policy/v1"},
		// Versions whose types are gone. When they came no longer matters.
		{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", 0, 16, 22, "apiextensions.k8s.io/v1"},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", 0, 23, 26, "autoscaling/v2"},
		{"policy/v1beta1", "PodSecurityPolicy", 0, 21, 25, ""},
		{"settings.k8s.io/v1alpha1", "PodPreset", 0, 0, 20, ""},
		{"resource.k8s.io/v1alpha3", "DeviceClass", 0, 0, 34, ""},
		// Types that say nothing of their removal.
		{"rbac.authorization.k8s.io/v1alpha1", "RoleBinding", 0, 0, 23, ""},
		{"node.k8s.io/v1alpha1", "RuntimeClass", 0, 0, 24, ""},
		{"example.com/v1beta1", "CronJob", 0, 0, 0, ""},
	} {
		want := Lifecycle{Introduced: test.introduced, Deprecated: test.deprecated, Removed: test.removed}
		if test.replacement != "" {
			want.Replacement = schema.FromAPIVersionAndKind(test.replacement, test.kind)
		}
		if got := LifecycleOf(schema.FromAPIVersionAndKind(test.apiVersion, test.kind)); got != want {
			t.Errorf("%s %s: got %+v, want %+v", test.apiVersion, test.kind, got, want)
		}
	}
}

func TestSuccessor(t *testing.T) {
	const flow = "flowcontrol.apiserver.k8s.io/"
	for _, test := range []struct {
		apiVersion, kind string
		minor            int
		want             string
	}{
		{flow + "v1beta1", "FlowSchema", 23, flow + "v1beta2 FlowSchema"},
		{flow + "v1beta1", "FlowSchema", 26, flow + "v1beta3 FlowSchema"},
		{flow + "v1beta1", "FlowSchema", 32, flow + "v1 FlowSchema"},
		{"networking.k8s.io/v1beta1", "IngressClass", 37, "networking.k8s.io/v1 IngressClass"},
		{"extensions/v1beta1", "Deployment", 37, "apps/v1 Deployment"},
		{"node.k8s.io/v1beta1", "RuntimeClass", 37, "node.k8s.io/v1 RuntimeClass"},
		{"v1", "Endpoints", 37, "discovery.k8s.io/v1 EndpointSlice"},
		{"batch/v2alpha1", "CronJob", 37, "batch/v1 CronJob"},
		{"apiregistration.k8s.io/v1beta1", "APIService", 37, "apiregistration.k8s.io/v1 APIService"},
		{"autoscaling/v2beta1", "HorizontalPodAutoscaler", 22, "autoscaling/v2 HorizontalPodAutoscaler"},
		{"coordination.k8s.io/v1beta1", "LeaseCandidate", 37, ""}, // only an alpha is served beside it
		{"policy/v1beta1", "PodSecurityPolicy", 37, ""},
	} {
		next := Successor(schema.FromAPIVersionAndKind(test.apiVersion, test.kind), test.minor)
		if got := strings.TrimSpace(next.GroupVersion().String() + " " + next.Kind); got != test.want {
			t.Errorf("%s %s in 1.%d: got %q, want %q", test.apiVersion, test.kind, test.minor, got, test.want)
		}
	}
}

func TestNoSuccessorIsRemovedOrUnknown(t *testing.T) {
	all := slices.Collect(maps.Keys(kinds.Types().AllKnownTypes()))
	for _, api := range removedAPIs {
		for kind := range strings.FieldsSeq(api.kinds) {
			all = append(all, schema.FromAPIVersionAndKind(api.apiVersion, kind))
		}
	}
	for _, gvk := range all {
		// Neither is an object that can be applied.
		if strings.HasSuffix(gvk.Kind, "List") || gvk.Kind == "DeploymentRollback" {
			continue
		}
		for minor := 16; minor <= LatestMinor+6; minor++ {
			next := Successor(gvk, minor)
			_, known := typeOf(next)
			if removed := LifecycleOf(next).Removed; !next.Empty() && (!known || removed > 0 && removed <= minor) {
				t.Errorf("%s in 1.%d: got %s", gvk, minor, next)
			}
		}
	}
}

func TestMisnamed(t *testing.T) {
	for _, test := range []struct{ apiVersion, kind, path, hint string }{
		{"v1", "Deployment", "apiVersion", `"apps/v1"`},
		{"apps/v1", "Service", "apiVersion", `"v1"`},
		{"networking.k8s.io/v2", "Ingress", "apiVersion", `"networking.k8s.io/v1"`},
		{"v1", "HorizontalPodAutoscaler", "apiVersion", `"autoscaling/v2"`},
		{"v1", "CustomResourceDefinition", "apiVersion", `"apiextensions.k8s.io/v1"`},
		{"apps/v1", "Deploymnet", "kind", `"Deployment"`},
		{"v1", "Widget", "kind", "needs its own group"},
		{"example.com/v1", "Deployment", "", ""},
		{"gateway.networking.k8s.io/v1", "Gateway", "", ""},
	} {
		faults := Misnamed(schema.FromAPIVersionAndKind(test.apiVersion, test.kind))
		if strings.TrimSuffix(summary(faults), " invalid-value") != test.path ||
			len(faults) > 0 && !strings.Contains(faults[0].Message, test.hint) {
			t.Errorf("%s %s: got %v, want %s in %s", test.apiVersion, test.kind, faults, test.hint, test.path)
		}
	}
}
