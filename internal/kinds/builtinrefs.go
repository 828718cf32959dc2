package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/manifest"
)

const (
	admission    = "admissionregistration.k8s.io"
	storageClass = "StorageClass.storage.k8s.io"
)

func refsTo(kind string, paths ...string) ReferenceGroup {
	return ReferenceGroup{To: []string{kind}, Paths: paths, Qualified: true}
}

var (
	subjects = []ReferenceGroup{refsTo("ServiceAccount", "subjects/name")}
	webhooks = []ReferenceGroup{refsTo("Service", "webhooks/clientConfig/service/name")}
)

// otherReferences is keyed as builtin is.
var otherReferences = map[string][]ReferenceGroup{
	"RoleBinding." + rbac:        subjects,
	"ClusterRoleBinding." + rbac: subjects,
	"ServiceAccount":             {refsTo("Secret", "secrets/name")},
	"StatefulSet.apps": {
		refsTo("Service", "spec/serviceName"), refsTo(storageClass, "spec/volumeClaimTemplates/spec/storageClassName"),
	},
	"HorizontalPodAutoscaler.autoscaling": {{
		To:    []string{"Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController"},
		Paths: []string{"spec/scaleTargetRef/name"}, Qualified: true,
	}},
	"Ingress.networking.k8s.io": {
		refsTo("Service", "spec/rules/http/paths/backend/service/name", "spec/defaultBackend/service/name"),
		refsTo("IngressClass.networking.k8s.io", "spec/ingressClassName"),
	},
	"PersistentVolumeClaim": {
		refsTo("PersistentVolume", "spec/volumeName"), refsTo(storageClass, "spec/storageClassName"),
		refsTo("PersistentVolumeClaim", "spec/dataSource/name", "spec/dataSourceRef/name"),
	},
	"PersistentVolume": {
		refsTo("PersistentVolumeClaim", "spec/claimRef/name"), refsTo(storageClass, "spec/storageClassName"),
		refsTo("Secret", "spec/csi/controllerExpandSecretRef/name", "spec/csi/controllerPublishSecretRef/name",
			"spec/csi/nodeExpandSecretRef/name", "spec/csi/nodePublishSecretRef/name", "spec/csi/nodeStageSecretRef/name",
			"spec/cephfs/secretRef/name", "spec/flexVolume/secretRef/name", "spec/iscsi/secretRef/name",
			"spec/rbd/secretRef/name"),
	},
	"APIService.apiregistration.k8s.io": {refsTo("Service", "spec/service/name")},
	CRD.String():                        {refsTo("Service", "spec/conversion/webhook/clientConfig/service/name")},

	"MutatingWebhookConfiguration." + admission:     webhooks,
	"ValidatingWebhookConfiguration." + admission:   webhooks,
	"MutatingAdmissionPolicyBinding." + admission:   {refsTo("MutatingAdmissionPolicy."+admission, "spec/policyName")},
	"ValidatingAdmissionPolicyBinding." + admission: {refsTo("ValidatingAdmissionPolicy."+admission, "spec/policyName")},
}

// otherPodReferences start at a pod's spec.
var otherPodReferences = []ReferenceRule{
	{"volumes/csi/nodePublishSecretRef/name", Secret},
	{"volumes/azureFile/secretName", Secret},
	{"volumes/cephfs/secretRef/name", Secret},
	{"volumes/flexVolume/secretRef/name", Secret},
	{"volumes/iscsi/secretRef/name", Secret},
	{"volumes/rbd/secretRef/name", Secret},
	{"volumes/ephemeral/volumeClaimTemplate/spec/storageClassName", schema.ParseGroupKind(storageClass)},
	{"resourceClaims/resourceClaimName", schema.ParseGroupKind("ResourceClaim.resource.k8s.io")},
	{"resourceClaims/resourceClaimTemplateName", schema.ParseGroupKind("ResourceClaimTemplate.resource.k8s.io")},
	{"subdomain", Service},
	{"serviceAccount", ServiceAccount},
}

// AllReferences adds to References the other fields of Kubernetes' own types that name an object. They have no bearing
// on restarts or on schemas, and kustomize knows only some of them.
func (t Table) AllReferences(o *manifest.Object) []Reference {
	refs := t.References(o)
	for _, group := range otherReferences[o.GroupVersionKind().GroupKind().String()] {
		refs = append(refs, group.In(o)...)
	}
	for _, pod := range t.PodSpecs(o) {
		for _, rule := range otherPodReferences {
			if rule.Target == ServiceAccount && pod.Spec["serviceAccountName"] != nil { // it overrides the older field
				continue
			}
			refs = append(refs, rule.in(pod, o.GetNamespace())...)
		}
	}
	return refs
}
