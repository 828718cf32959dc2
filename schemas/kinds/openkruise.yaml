apiVersion: kmt/v1
kind: KindRules
metadata:
  name: CloneSet.apps.kruise.io
versions: [v1alpha1, v1beta1]
podTemplates: [spec/template]
selectors: [spec/selector]
replicas: [spec/replicas]
restarts: true
immutable: [spec/selector]
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: StatefulSet.apps.kruise.io
versions: [v1alpha1, v1beta1]
podTemplates: [spec/template]
selectors: [spec/selector]
replicas: [spec/replicas]
restarts: true
immutable: [spec/selector]
references:
- to: [Service]
  paths:
  - spec/serviceName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: DaemonSet.apps.kruise.io
versions: [v1alpha1, v1beta1]
podTemplates: [spec/template]
selectors: [spec/selector]
restarts: true
immutable: [spec/selector]
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: BroadcastJob.apps.kruise.io
versions: [v1alpha1, v1beta1]
podTemplates: [spec/template]
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: AdvancedCronJob.apps.kruise.io
versions: [v1alpha1, v1beta1]
podTemplates:
- spec/template/broadcastJobTemplate/spec/template
- spec/template/jobTemplate/spec/template
jobSelectors: [spec/template/jobTemplate/spec/selector]
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: UnitedDeployment.apps.kruise.io
versions: [v1alpha1, v1beta1]
podTemplates:
- spec/template/advancedStatefulSetTemplate/spec/template
- spec/template/cloneSetTemplate/spec/template
- spec/template/deploymentTemplate/spec/template
- spec/template/statefulSetTemplate/spec/template
podMetadata: # the selector must match these labels too
- spec/template/advancedStatefulSetTemplate/metadata
- spec/template/cloneSetTemplate/metadata
- spec/template/deploymentTemplate/metadata
- spec/template/statefulSetTemplate/metadata
selectors: [spec/selector]
jobSelectors:
- spec/template/advancedStatefulSetTemplate/spec/selector
- spec/template/cloneSetTemplate/spec/selector
- spec/template/deploymentTemplate/spec/selector
- spec/template/statefulSetTemplate/spec/selector
replicas: [spec/replicas]
restarts: true
immutable: [spec/selector]
---
# Its selector picks other workloads' pods, so it takes no labels.
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: SidecarSet.apps.kruise.io
versions: [v1alpha1, v1beta1]
clusterScoped: true
podSpecs: [spec]
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ResourceDistribution.apps.kruise.io
versions: [v1alpha1, v1beta1]
clusterScoped: true
