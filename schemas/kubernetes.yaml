# Merge keys that Kubernetes has gained since 1.21, the release of kustomize's builtin schema.

# Lists in definitions that the builtin schema has.
fields:
- definition: io.k8s.api.core.v1.PodSpec
  field: resourceClaims
  keys: [name]
- definition: io.k8s.api.core.v1.PodSpec
  field: schedulingGates
  keys: [name]
- definition: io.k8s.api.core.v1.PodSpec
  field: evictionResponders
  keys: [name]
- definition: io.k8s.api.batch.v1.JobSpec
  field: scheduling/resourceClaims
  keys: [name]
- definition: io.k8s.api.core.v1.EphemeralContainer
  field: ports
  keys: [containerPort, protocol]
- definition: io.k8s.api.admissionregistration.v1.MutatingWebhook
  field: matchConditions
  keys: [name]
- definition: io.k8s.api.admissionregistration.v1.ValidatingWebhook
  field: matchConditions
  keys: [name]
- definition: io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps
  field: x-kubernetes-validations
  keys: [rule]

# Kinds that it lacks.
kinds:
- name: ValidatingAdmissionPolicy.admissionregistration.k8s.io
  versions: [v1, v1beta1, v1alpha1]
  lists:
    spec/matchConditions: {keys: [name]}
    spec/variables: {keys: [name]}
- name: MutatingAdmissionPolicy.admissionregistration.k8s.io
  versions: [v1, v1beta1, v1alpha1]
  lists:
    spec/matchConditions: {keys: [name]}
