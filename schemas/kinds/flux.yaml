apiVersion: kmt/v1
kind: KindRules
metadata:
  name: HelmRelease.helm.toolkit.fluxcd.io
versions: [v2, v2beta1, v2beta2]
references:
- to: [ConfigMap, Secret]
  qualified: true
  paths:
  - spec/valuesFrom/name
- to: [HelmRepository.source.toolkit.fluxcd.io, GitRepository.source.toolkit.fluxcd.io, Bucket.source.toolkit.fluxcd.io]
  qualified: true
  paths:
  - spec/chart/spec/sourceRef/name
- to: [OCIRepository.source.toolkit.fluxcd.io, HelmChart.source.toolkit.fluxcd.io]
  qualified: true
  paths:
  - spec/chartRef/name
- to: [HelmRelease.helm.toolkit.fluxcd.io]
  qualified: true
  paths:
  - spec/dependsOn/name
- to: [Secret]
  paths:
  - spec/chart/spec/verify/secretRef/name
  - spec/kubeConfig/secretRef/name
- to: [ConfigMap]
  paths:
  - spec/kubeConfig/configMapRef/name
- to: [ServiceAccount]
  paths:
  - spec/serviceAccountName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Kustomization.kustomize.toolkit.fluxcd.io
versions: [v1, v1beta2]
references:
- to: [ConfigMap, Secret]
  qualified: true
  paths:
  - spec/postBuild/substituteFrom/name
- to: [GitRepository.source.toolkit.fluxcd.io, OCIRepository.source.toolkit.fluxcd.io, Bucket.source.toolkit.fluxcd.io]
  qualified: true
  paths:
  - spec/sourceRef/name
- to: [Kustomization.kustomize.toolkit.fluxcd.io]
  qualified: true
  paths:
  - spec/dependsOn/name
- to: [Secret]
  paths:
  - spec/decryption/secretRef/name
  - spec/kubeConfig/secretRef/name
- to: [ConfigMap]
  paths:
  - spec/kubeConfig/configMapRef/name
- to: [ServiceAccount]
  paths:
  - spec/serviceAccountName
  - spec/decryption/serviceAccountName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: GitRepository.source.toolkit.fluxcd.io
versions: [v1, v1beta2]
references:
- to: [Secret]
  paths:
  - spec/secretRef/name
  - spec/proxySecretRef/name
  - spec/verify/secretRef/name
- to: [GitRepository.source.toolkit.fluxcd.io]
  paths:
  - spec/include/repository/name
- to: [ServiceAccount]
  paths:
  - spec/serviceAccountName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: HelmRepository.source.toolkit.fluxcd.io
versions: [v1, v1beta2]
references:
- to: [Secret]
  paths:
  - spec/secretRef/name
  - spec/certSecretRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: OCIRepository.source.toolkit.fluxcd.io
versions: [v1, v1beta2]
references:
- to: [Secret]
  paths:
  - spec/secretRef/name
  - spec/certSecretRef/name
  - spec/proxySecretRef/name
  - spec/verify/secretRef/name
  - spec/verify/trustedRootSecretRef/name
- to: [ServiceAccount]
  paths:
  - spec/serviceAccountName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Bucket.source.toolkit.fluxcd.io
versions: [v1, v1beta2]
references:
- to: [Secret]
  paths:
  - spec/secretRef/name
  - spec/certSecretRef/name
  - spec/proxySecretRef/name
  - spec/sts/secretRef/name
  - spec/sts/certSecretRef/name
- to: [ServiceAccount]
  paths:
  - spec/serviceAccountName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: HelmChart.source.toolkit.fluxcd.io
versions: [v1, v1beta2]
references:
- to: [Secret]
  paths:
  - spec/verify/secretRef/name
- to: [HelmRepository.source.toolkit.fluxcd.io, GitRepository.source.toolkit.fluxcd.io, Bucket.source.toolkit.fluxcd.io]
  qualified: true
  paths:
  - spec/sourceRef/name
