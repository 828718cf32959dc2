apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  PORT: 8080
