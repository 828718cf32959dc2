apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: platform
spec:
  project: default
  source:
    repoURL: https://git.example/shop.git
    targetRevision: HEAD
    path: platform
  destination:
    name: in-cluster
    namespace: argocd
  syncPolicy:
    automated: {}
