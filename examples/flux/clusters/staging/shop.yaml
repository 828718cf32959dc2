apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  interval: 1h
  path: ./apps/shop
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  dependsOn:
  - name: infrastructure
  targetNamespace: shop
  components:
  - ../../components/uploads
  postBuild:
    substituteFrom:
    - kind: ConfigMap
      name: settings
