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
	life := removedAPI(gvk)
	t, known := typeOf(gvk)
	if !known {
		return life
	}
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
		life.Replacement.Kind = strings.TrimSuffix(life.Replacement.Kind, "List") // IngressClass names its list
	}
	return life
}

func (l Lifecycle) isServedIn(minor int) bool {
	return l.Introduced <= minor && (l.Removed == 0 || l.Removed > minor)
}

// Successor returns what to use in place of a deprecated or removed version: the most mature one that release 1.minor
// serves or, if it has none yet, that a later one does. It is empty if the kind has ended.
func Successor(gvk schema.GroupVersionKind, minor int) schema.GroupVersionKind {
	// The replacement that a type names may have been removed since, and many types name none.
	named := cmp.Or(LifecycleOf(gvk).Replacement, gvk)
	versions := []string{named.Version}
	for _, known := range kinds.Types().VersionsForGroupKind(named.GroupKind()) {
		versions = append(versions, known.Version)
	}
	slices.SortFunc(versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
	for _, release := range []int{minor, max(minor, LatestMinor)} {
		for _, v := range versions {
			next := named.GroupKind().WithVersion(v)
			isNewer := next.Group != gvk.Group || version.CompareKubeAwareVersionStrings(v, gvk.Version) > 0
			// autoscaling/v1 is more mature than v2beta2, but lacks its fields.
			if isNewer && majorOf(v) == majorOf(named.Version) && LifecycleOf(next).isServedIn(release) {
				return next
			}
		}
	}
	return schema.GroupVersionKind{}
}

func majorOf(v string) string {
	v, _, _ = strings.Cut(v, "alpha")
	v, _, _ = strings.Cut(v, "beta")
	return v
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
