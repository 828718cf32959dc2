package order

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// helmInstall is Helm 4's order. Its kinds of List are left out, because Lists are taken apart first.
const helmInstall = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy
	PodDisruptionBudget ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim
	CustomResourceDefinition ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod
	ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass
	Ingress APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration`

// helmOrder uses only the kind, whatever the group. Kinds off the list come last, by name, in either direction.
func helmOrder(objects []*manifest.Object, remove bool) []Step {
	list := strings.Fields(helmInstall)
	if remove {
		slices.Reverse(list)
		list = slices.DeleteFunc(list, func(kind string) bool { return kind == kinds.Service.Kind })
		list = slices.Insert(list, slices.Index(list, "CronJob"), kinds.Service.Kind)
	}
	rank := func(o *manifest.Object) int {
		if i := slices.Index(list, o.GetKind()); i >= 0 {
			return i
		}
		return len(list)
	}
	compare := func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.GetKind(), b.GetKind()))
	}
	return sortedSteps(objects, compare, func(o *manifest.Object) string {
		if rank(o) == len(list) {
			return "not in Helm's list, so last, by kind"
		}
		return fmt.Sprintf("kind %d of %d in Helm's list", rank(o)+1, len(list))
	})
}

// kustomizeOrder is the order of kustomize build. kustomize removes nothing, so a removal is its reverse.
func kustomizeOrder(objects []*manifest.Object, remove bool) []Step {
	compare := compareAsKustomize
	if remove {
		compare = func(a, b *manifest.Object) int { return compareAsKustomize(b, a) }
	}
	return sortedSteps(objects, compare, func(*manifest.Object) string {
		return "by kustomize's order of kinds, then namespace and name"
	})
}

func compareAsKustomize(a, b *manifest.Object) int {
	x, y := gvkOf(a), gvkOf(b)
	if x.Equals(y) {
		key := func(o *manifest.Object) string { return cmp.Or(o.GetNamespace(), "~X") + "|" + o.GetName() }
		return cmp.Compare(key(a), key(b))
	}
	// The core group sorts last, except among kinds named Namespace.
	reversed := x.Kind == kinds.Namespace.Kind && y.Kind == kinds.Namespace.Kind && (x.Group == "" || y.Group == "")
	if x.IsLessThan(y) != reversed {
		return -1
	}
	return 1
}

func gvkOf(o *manifest.Object) resid.Gvk {
	gvk := o.GroupVersionKind()
	return resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}
}

func sortedSteps(
	objects []*manifest.Object, compare func(a, b *manifest.Object) int, reason func(*manifest.Object) string,
) []Step {
	steps := make([]Step, 0, len(objects))
	for _, object := range slices.SortedStableFunc(slices.Values(objects), compare) {
		steps = append(steps, Step{Object: object, Reason: reason(object)})
	}
	return steps
}
