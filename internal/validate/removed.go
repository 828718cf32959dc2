package validate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// removedAPIs has the removed versions whose types client-go lacks, or has without their lifecycle.
var removedAPIs = []struct {
	apiVersion, kinds   string
	deprecated, removed int
	replacement         string // a version, where Successor would not find it
}{
	{"admissionregistration.k8s.io/v1alpha1", "InitializerConfiguration", 0, 14, ""},
	{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", 16, 22, "v1"},
	{"apiregistration.k8s.io/v1beta1", "APIService", 19, 22, "v1"},
	{"auditregistration.k8s.io/v1alpha1", "AuditSink", 0, 19, ""},
	{"autoscaling/v2beta1", "HorizontalPodAutoscaler", 22, 25, "v2"},
	{"autoscaling/v2beta2", "HorizontalPodAutoscaler", 23, 26, "v2"},
	{"batch/v2alpha1", "CronJob", 8, 21, "v1"},
	{"certificates.k8s.io/v1alpha1", "PodCertificateRequest", 0, 35, ""},
	{"coordination.k8s.io/v1alpha1", "LeaseCandidate", 0, 32, ""},
	{"discovery.k8s.io/v1alpha1", "EndpointSlice", 0, 21, ""},
	{"extensions/v1beta1", "PodSecurityPolicy", 11, 16, ""},
	{"flowcontrol.apiserver.k8s.io/v1alpha1", "FlowSchema PriorityLevelConfiguration", 0, 21, ""},
	{"networking.k8s.io/v1alpha1", "ClusterCIDR", 0, 29, ""},
	{"networking.k8s.io/v1alpha1", "IPAddress ServiceCIDR", 0, 33, ""},
	{"node.k8s.io/v1alpha1", "RuntimeClass", 0, 24, ""},
	{"policy/v1beta1", "PodSecurityPolicy", 21, 25, ""},
	{"rbac.authorization.k8s.io/v1alpha1", "ClusterRole ClusterRoleBinding Role RoleBinding", 0, 23, ""},
	{"resource.k8s.io/v1alpha1", "PodScheduling ResourceClaim ResourceClaimTemplate ResourceClass", 0, 27, ""},
	{"resource.k8s.io/v1alpha2", "PodSchedulingContext ResourceClaim ResourceClaimTemplate ResourceSlice", 0, 31, ""},
	{"resource.k8s.io/v1alpha2", "ResourceClaimParameters ResourceClass ResourceClassParameters", 0, 31, ""},
	{"resource.k8s.io/v1alpha3", "PodSchedulingContext", 0, 32, ""},
	{"resource.k8s.io/v1alpha3", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice", 0, 34, ""},
	{"scheduling.k8s.io/v1alpha1", "PriorityClass", 0, 23, ""},
	{"scheduling.k8s.io/v1alpha1", "Workload", 0, 36, ""},
	{"scheduling.k8s.io/v1alpha2", "PodGroup Workload", 0, 37, ""},
	{"settings.k8s.io/v1alpha1", "PodPreset", 0, 20, ""},
	{"storagemigration.k8s.io/v1alpha1", "StorageVersionMigration", 0, 35, ""},
}

func removedAPI(gvk schema.GroupVersionKind) (life Lifecycle) {
	apiVersion := gvk.GroupVersion().String()
	for _, api := range removedAPIs {
		if api.apiVersion == apiVersion && slices.Contains(strings.Fields(api.kinds), gvk.Kind) {
			life = Lifecycle{Deprecated: api.deprecated, Removed: api.removed}
			if api.replacement != "" {
				life.Replacement = gvk.GroupKind().WithVersion(api.replacement)
			}
		}
	}
	return life
}
