apiVersion: v1
kind: Pod
metadata:
  name: gate
  namespace: harbour
spec:
  priorityClassName: harbour-critical
  serviceAccountName: gate
  containers:
    - name: gate
      image: nginx:1.27
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gate
  namespace: harbour
