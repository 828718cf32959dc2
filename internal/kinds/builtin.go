package kinds

const rbac = "rbac.authorization.k8s.io"

var (
	template = []string{"spec/template"}
	selector = []string{"spec/selector"}
	cluster  = Kind{ClusterScoped: true}
	roleRef  = []ReferenceGroup{
		{To: []string{"Role." + rbac, "ClusterRole." + rbac}, Paths: []string{"roleRef/name"}, Qualified: true},
	}
)

// builtin is keyed by "Kind.group". A namespaced kind of which there is nothing more to say is left out.
var builtin = map[string]Kind{
	"Pod":                   {PodTemplates: []string{""}},
	"PodTemplate":           {PodTemplates: []string{"template"}},
	"ReplicationController": {PodTemplates: template},
	"ReplicaSet.apps":       {PodTemplates: template, Immutable: selector},
	"Deployment.apps":       {PodTemplates: template, Restarts: true, Immutable: selector},
	"DaemonSet.apps":        {PodTemplates: template, Restarts: true, Immutable: selector},
	"StatefulSet.apps": {PodTemplates: template, Restarts: true, Immutable: []string{
		"spec/selector", "spec/serviceName", "spec/podManagementPolicy", "spec/volumeClaimTemplates",
	}},
	"Job.batch": {PodTemplates: template, Immutable: []string{
		"spec/selector", "spec/template", "spec/completions", "spec/completionMode", "spec/backoffLimitPerIndex",
		"spec/podFailurePolicy", "spec/successPolicy", "spec/managedBy",
	}},
	"CronJob.batch": {PodTemplates: []string{"spec/jobTemplate/spec/template"}},

	"Secret":  {Immutable: []string{"type"}},
	"Service": {Immutable: []string{"spec/clusterIP"}},
	"PersistentVolumeClaim": {Immutable: []string{
		"spec/accessModes", "spec/storageClassName", "spec/volumeMode", "spec/volumeName", "spec/selector",
		"spec/dataSource", "spec/dataSourceRef",
	}},
	"ResourceQuota":                  {Immutable: []string{"spec/scopes"}},
	"EndpointSlice.discovery.k8s.io": {Immutable: []string{"addressType"}},
	"ServiceAccount": {References: []ReferenceGroup{{To: []string{"Secret"},
		Paths: []string{"imagePullSecrets/name"}}}},
	"Ingress.networking.k8s.io": {References: []ReferenceGroup{{To: []string{"Secret"},
		Paths: []string{"spec/tls/secretName"}}}},

	"RoleBinding." + rbac:        {Immutable: []string{"roleRef"}, References: roleRef},
	"ClusterRoleBinding." + rbac: {Immutable: []string{"roleRef"}, References: roleRef, ClusterScoped: true},
	"ClusterRole." + rbac:        cluster,

	"Namespace": cluster,
	"Node":      cluster,
	"PersistentVolume": {ClusterScoped: true, Immutable: []string{
		"spec/volumeMode", "spec/nodeAffinity", "spec/csi/driver", "spec/csi/volumeHandle", "spec/csi/volumeAttributes",
		"spec/hostPath/path", "spec/local", "spec/nfs",
	}},
	"CustomResourceDefinition.apiextensions.k8s.io": {ClusterScoped: true,
		Immutable: []string{"spec/scope", "spec/names/kind"}},
	"IngressClass.networking.k8s.io": {ClusterScoped: true, Immutable: []string{"spec/controller"}},
	"RuntimeClass.node.k8s.io":       {ClusterScoped: true, Immutable: []string{"handler"}},

	"MutatingAdmissionPolicy.admissionregistration.k8s.io":          cluster,
	"MutatingAdmissionPolicyBinding.admissionregistration.k8s.io":   cluster,
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":     cluster,
	"ValidatingAdmissionPolicy.admissionregistration.k8s.io":        cluster,
	"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": cluster,
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io":   cluster,

	"APIService.apiregistration.k8s.io":                       cluster,
	"CSIDriver.storage.k8s.io":                                cluster,
	"CSINode.storage.k8s.io":                                  cluster,
	"CertificateSigningRequest.certificates.k8s.io":           cluster,
	"ClusterTrustBundle.certificates.k8s.io":                  cluster,
	"DeviceClass.resource.k8s.io":                             cluster,
	"FlowSchema.flowcontrol.apiserver.k8s.io":                 cluster,
	"IPAddress.networking.k8s.io":                             cluster,
	"PodSecurityPolicy.policy":                                cluster,
	"PriorityClass.scheduling.k8s.io":                         {ClusterScoped: true, Immutable: []string{"value"}},
	"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io": cluster,
	"ResourceSlice.resource.k8s.io":                           cluster,
	"ServiceCIDR.networking.k8s.io":                           cluster,
	"StorageClass.storage.k8s.io": {ClusterScoped: true,
		Immutable: []string{"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"}},
	"VolumeAttachment.storage.k8s.io":      cluster,
	"VolumeAttributesClass.storage.k8s.io": cluster,
}
