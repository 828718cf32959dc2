package validate

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"kmt/internal/kinds"
	"kmt/internal/suggest"
)

// LatestMinor is the N of Kubernetes 1.N whose types kmt is built with.
const LatestMinor = 37

// A Lifecycle gives the N of each release 1.N in which a version of a kind changed state, or 0.
type Lifecycle struct {
	Introduced, Deprecated, Removed int
	Replacement                     schema.GroupVersionKind
}

// LifecycleOf returns the history of one version of a built-in kind.
func LifecycleOf(gvk schema.GroupVersionKind) Lifecycle {
	t, known := typeOf(gvk)
	if !known {
		return removedAPIs(gvk)
	}
	var life Lifecycle
	object := reflect.New(t).Interface()
	if o, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, life.Introduced = o.APILifecycleIntroduced()
	}
	if o, ok := object.(interface{ APILifecycleDeprecated() (int, int) }); ok {
		_, life.Deprecated = o.APILifecycleDeprecated()
	}
	if o, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, life.Removed = o.APILifecycleRemoved()
	}
	if o, ok := object.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		life.Replacement = o.APILifecycleReplacement()
	}
	return life
}

// removedAPIs covers the removed versions whose types client-go does not have.
func removedAPIs(gvk schema.GroupVersionKind) Lifecycle {
	successor := func(version string) schema.GroupVersionKind { return gvk.GroupKind().WithVersion(version) }
	switch gvk.GroupVersion().String() + " " + gvk.Kind {
	case "apiextensions.k8s.io/v1beta1 CustomResourceDefinition":
		return Lifecycle{Deprecated: 16, Removed: 22, Replacement: successor("v1")}
	case "apiregistration.k8s.io/v1beta1 APIService":
		return Lifecycle{Deprecated: 19, Removed: 22, Replacement: successor("v1")}
	case "autoscaling/v2beta1 HorizontalPodAutoscaler":
		return Lifecycle{Deprecated: 22, Removed: 25, Replacement: successor("v2")}
	case "autoscaling/v2beta2 HorizontalPodAutoscaler":
		return Lifecycle{Deprecated: 23, Removed: 26, Replacement: successor("v2")}
	case "batch/v2alpha1 CronJob":
		return Lifecycle{Deprecated: 8, Removed: 21, Replacement: successor("v1")}
	case "extensions/v1beta1 PodSecurityPolicy":
		return Lifecycle{Deprecated: 11, Removed: 16}
	case "policy/v1beta1 PodSecurityPolicy":
		return Lifecycle{Deprecated: 21, Removed: 25}
	}
	return Lifecycle{}
}

// Misnamed says what is wrong with a kind that has no type, if its group is one in which
// no custom kind can be defined, or is one of Flux's. Otherwise it returns no fault.
func Misnamed(gvk schema.GroupVersionKind) []Fault {
	if strings.Contains(gvk.Group, ".") && !kinds.IsBuiltin(gvk.Group) {
		return misnamedFlux(gvk)
	}
	preferredVersion := map[string]schema.GroupVersion{kinds.CRD.Kind: {Group: kinds.CRD.Group, Version: "v1"}}
	for _, known := range slices.SortedFunc(maps.Keys(kinds.Types().AllKnownTypes()),
		func(a, b schema.GroupVersionKind) int {
			if order := version.CompareKubeAwareVersionStrings(a.Version, b.Version); order != 0 {
				return order
			}
			return strings.Compare(b.Group, a.Group)
		}) {
		preferredVersion[known.Kind] = known.GroupVersion() // the most mature comes last
	}
	preferredVersion["APIService"] = schema.GroupVersion{Group: "apiregistration.k8s.io", Version: "v1"}
	n := node{report: &report{}}
	if home, ok := preferredVersion[gvk.Kind]; ok {
		n.at("apiVersion").invalid("%s has no kind %s (did you mean %q?)", gvk.GroupVersion(), gvk.Kind, home.String())
		return n.faults
	}
	hint := cmp.Or(suggest.Hint(gvk.Kind, slices.Collect(maps.Keys(preferredVersion))),
		"; a custom kind needs its own group in apiVersion")
	n.at("kind").invalid("%s has no kind %s%s", gvk.GroupVersion(), gvk.Kind, hint)
	return n.faults
}
