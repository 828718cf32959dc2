apiVersion: v1
kind: LimitRange
metadata:
  name: argocd
spec:
  limits:
  - type: Container
    default:
      memory: 512Mi
