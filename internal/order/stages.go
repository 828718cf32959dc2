package order

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A stage is a kind's place in an install.
type stage struct {
	rank   int
	reason string
	custom bool
}

// These stand in the table for the kinds that it does not name.
const (
	otherClasses = "*Class"
	otherKinds   = "*"
)

// installOrder is Helm's order, with the kinds that Helm misplaces or does not know put right.
var installOrder = []struct{ reason, kinds string }{
	{"a class that pods name", "PriorityClass.scheduling.k8s.io RuntimeClass.node.k8s.io"},
	{"holds other objects", "Namespace"},
	{"a rule that pods must meet from the start",
		"NetworkPolicy.networking.k8s.io ResourceQuota LimitRange PodSecurityPolicy.policy PodDisruptionBudget.policy"},
	{"an account that pods, tokens and bindings name", "ServiceAccount"},
	{"data that pods read", "Secret ConfigMap"},
	{"a class that volumes name",
		"CSIDriver.storage.k8s.io StorageClass.storage.k8s.io VolumeAttributesClass.storage.k8s.io"},
	{"storage that pods mount", "PersistentVolume PersistentVolumeClaim"},
	{"defines a kind", "CustomResourceDefinition.apiextensions.k8s.io"},
	{"rights that pods need", `ClusterRole.rbac.authorization.k8s.io ClusterRoleBinding.rbac.authorization.k8s.io
		Role.rbac.authorization.k8s.io RoleBinding.rbac.authorization.k8s.io`},
	{"an address that pods look up", "Service"},
	{"a device that pods claim",
		"DeviceClass.resource.k8s.io ResourceClaimTemplate.resource.k8s.io ResourceClaim.resource.k8s.io"},
	{"a workload", "DaemonSet.apps Pod ReplicationController ReplicaSet.apps Deployment.apps"},
	{"scales a workload", "HorizontalPodAutoscaler.autoscaling"},
	{"a workload", "StatefulSet.apps Job.batch CronJob.batch"},
	{"a class that Ingresses name", "IngressClass.networking.k8s.io"},
	{"sends traffic to a Service", "Ingress.networking.k8s.io APIService.apiregistration.k8s.io"},
	{"a class that custom resources name", otherClasses},
	{"a custom resource or other kind", otherKinds},
	{"can refuse other objects", `
		MutatingAdmissionPolicy.admissionregistration.k8s.io ValidatingAdmissionPolicy.admissionregistration.k8s.io
		MutatingAdmissionPolicyBinding.admissionregistration.k8s.io
		ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io
		MutatingWebhookConfiguration.admissionregistration.k8s.io
		ValidatingWebhookConfiguration.admissionregistration.k8s.io`},
}

// stages is keyed by "Kind.group".
type stages map[string]stage

func newStages() stages {
	all := stages{}
	for _, row := range installOrder {
		for kind := range strings.FieldsSeq(row.kinds) {
			all[kind] = stage{rank: len(all), reason: row.reason, custom: kind == otherClasses || kind == otherKinds}
		}
	}
	return all
}

func (s stages) of(kind schema.GroupKind) stage {
	if known, ok := s[kind.String()]; ok {
		return known
	}
	if strings.HasSuffix(kind.Kind, "Class") {
		return s[otherClasses]
	}
	return s[otherKinds]
}
