apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  labels:
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
stringData:
  SESSION_KEY: {{ randAlphaNum 32 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels:
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
      - name: shop
        image: shop:1.4.0
        args: [--log-level={{ .Values.logLevel }}]
        envFrom:
        - secretRef:
            name: {{ .Release.Name }}
