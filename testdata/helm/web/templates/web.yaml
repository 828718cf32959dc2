{{- define "labels" }}
app: {{ .Release.Name }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "labels" . | indent 4 }}
data:
  greeting: {{ required "a greeting is needed" .Values.greeting | quote }}
  namespace: {{ .Release.Namespace }}
  extra: {{ toJson .Values.extra | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "labels" . | indent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {{- include "labels" . | indent 8 }}
    spec:
      containers:
      - {name: web, image: "web:{{ .Chart.AppVersion }}"}
