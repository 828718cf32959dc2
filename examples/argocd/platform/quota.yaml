apiVersion: v1
kind: ResourceQuota
metadata:
  name: argocd
spec:
  hard:
    pods: "20"
