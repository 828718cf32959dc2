apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ScaledObject.keda.sh
versions: [v1alpha1]
references:
- to: [Deployment.apps, StatefulSet.apps, Rollout.argoproj.io, CloneSet.apps.kruise.io, StatefulSet.apps.kruise.io]
  qualified: true
  stock: true
  paths:
  - spec/scaleTargetRef/name
- to: [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh]
  qualified: true
  paths:
  - spec/triggers/authenticationRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ScaledJob.keda.sh
versions: [v1alpha1]
podTemplates: [spec/jobTargetRef/template]
jobSelectors: [spec/jobTargetRef/selector]
references:
- to: [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh]
  qualified: true
  paths:
  - spec/triggers/authenticationRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: TriggerAuthentication.keda.sh
versions: [v1alpha1]
references:
- to: [Secret]
  paths:
  - spec/secretTargetRef/name
  - spec/awsSecretManager/credentials/accessKey/valueFrom/secretKeyRef/name
  - spec/awsSecretManager/credentials/accessSecretKey/valueFrom/secretKeyRef/name
  - spec/awsSecretManager/credentials/accessToken/valueFrom/secretKeyRef/name
  - spec/azureKeyVault/credentials/clientSecret/valueFrom/secretKeyRef/name
  - spec/gcpSecretManager/credentials/clientSecret/valueFrom/secretKeyRef/name
  - spec/oauth2/clientSecret/valueFrom/secretKeyRef/name
- to: [ConfigMap]
  paths:
  - spec/configMapTargetRef/name
- to: [ServiceAccount]
  paths:
  - spec/boundServiceAccountToken/serviceAccountName
  - spec/hashiCorpVault/credential/serviceAccountName
---
# Its Secrets lie in KEDA's own namespace, which a build does not know.
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterTriggerAuthentication.keda.sh
versions: [v1alpha1]
clusterScoped: true
references: []
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: CloudEventSource.eventing.keda.sh
versions: [v1alpha1]
references:
- to: [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh]
  qualified: true
  paths:
  - spec/authenticationRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterCloudEventSource.eventing.keda.sh
versions: [v1alpha1]
clusterScoped: true
references:
- to: [ClusterTriggerAuthentication.keda.sh]
  qualified: true
  paths:
  - spec/authenticationRef/name
