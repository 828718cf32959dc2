apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Service.serving.knative.dev
versions: [v1]
podTemplates: [spec/template]
restarts: true
strip: [spec/selector] # kustomize takes any v1 Service for the core kind
lists: # Knative fills in a container's name and port
  spec/template/spec/containers: {keys: [name], optional: true}
  spec/template/spec/containers/ports: {keys: [containerPort, protocol], optional: true}
  spec/template/spec/initContainers: {keys: [name], optional: true}
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Configuration.serving.knative.dev
versions: [v1]
podTemplates: [spec/template]
restarts: true
lists: # Knative fills in a container's name and port
  spec/template/spec/containers: {keys: [name], optional: true}
  spec/template/spec/containers/ports: {keys: [containerPort, protocol], optional: true}
  spec/template/spec/initContainers: {keys: [name], optional: true}
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Revision.serving.knative.dev
versions: [v1]
podSpecs: [spec]
lists: # Knative fills in a container's name and port
  spec/containers: {keys: [name], optional: true}
  spec/containers/ports: {keys: [containerPort, protocol], optional: true}
  spec/initContainers: {keys: [name], optional: true}
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Route.serving.knative.dev
versions: [v1]
references:
- to: [Configuration.serving.knative.dev]
  paths:
  - spec/traffic/configurationName
