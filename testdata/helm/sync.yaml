apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps
  prune: true
  targetNamespace: shop
  sourceRef: {kind: GitRepository, name: flux-system}
