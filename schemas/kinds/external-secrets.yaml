# spec.target.name is no reference: it names the Secret that the operator writes.
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ExternalSecret.external-secrets.io
versions: [v1, v1beta1]
references:
- to: [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io]
  qualified: true
  paths:
  - spec/secretStoreRef/name
  - spec/data/sourceRef/storeRef/name
  - spec/dataFrom/sourceRef/storeRef/name
- to: [Secret]
  paths:
  - spec/target/template/templateFrom/secret/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterExternalSecret.external-secrets.io
versions: [v1, v1beta1]
clusterScoped: true
references:
- to: [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io]
  qualified: true
  paths:
  - spec/externalSecretSpec/secretStoreRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: PushSecret.external-secrets.io
versions: [v1alpha1]
references:
- to: [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io]
  qualified: true
  paths:
  - spec/secretStoreRefs/name
- to: [Secret]
  paths:
  - spec/selector/secret/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterSecretStore.external-secrets.io
versions: [v1, v1beta1]
clusterScoped: true
