package validate

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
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
