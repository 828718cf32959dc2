apiVersion: v1
kind: Namespace
metadata:
  name: harbour # everything else lives here
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: harbour-critical
value: 1000
