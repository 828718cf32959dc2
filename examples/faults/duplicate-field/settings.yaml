apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  MODE: fast
  REGION: eu
  MODE: safe
