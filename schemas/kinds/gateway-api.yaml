apiVersion: kmt/v1
kind: KindRules
metadata:
  name: GatewayClass.gateway.networking.k8s.io
versions: [v1, v1beta1]
clusterScoped: true
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Gateway.gateway.networking.k8s.io
versions: [v1, v1beta1]
lists:
  spec/listeners: {keys: [name]}
references:
- to: [GatewayClass.gateway.networking.k8s.io]
  paths:
  - spec/gatewayClassName
- to: [Secret]
  qualified: true
  paths:
  - spec/listeners/tls/certificateRefs/name
  - spec/tls/backend/clientCertificateRef/name
- to: [ConfigMap, Secret]
  qualified: true
  paths:
  - spec/infrastructure/parametersRef/name
  - spec/tls/frontend/{default,perPort/tls}/validation/caCertificateRefs/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: HTTPRoute.gateway.networking.k8s.io
versions: [v1, v1beta1]
references:
- to: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io, Service]
  qualified: true
  paths:
  - spec/parentRefs/name
- to: [Service]
  qualified: true
  paths:
  - spec/rules/backendRefs/name
  - spec/rules/filters/requestMirror/backendRef/name
  - spec/rules/backendRefs/filters/requestMirror/backendRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: GRPCRoute.gateway.networking.k8s.io
versions: [v1]
references:
- to: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io, Service]
  qualified: true
  paths:
  - spec/parentRefs/name
- to: [Service]
  qualified: true
  paths:
  - spec/rules/backendRefs/name
  - spec/rules/filters/requestMirror/backendRef/name
  - spec/rules/backendRefs/filters/requestMirror/backendRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: TLSRoute.gateway.networking.k8s.io
versions: [v1, v1alpha2, v1alpha3]
references:
- to: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io, Service]
  qualified: true
  paths:
  - spec/parentRefs/name
- to: [Service]
  qualified: true
  paths:
  - spec/rules/backendRefs/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: TCPRoute.gateway.networking.k8s.io
versions: [v1, v1alpha2]
references:
- to: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io, Service]
  qualified: true
  paths:
  - spec/parentRefs/name
- to: [Service]
  qualified: true
  paths:
  - spec/rules/backendRefs/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: UDPRoute.gateway.networking.k8s.io
versions: [v1, v1alpha2]
references:
- to: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io, Service]
  qualified: true
  paths:
  - spec/parentRefs/name
- to: [Service]
  qualified: true
  paths:
  - spec/rules/backendRefs/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ListenerSet.gateway.networking.k8s.io
versions: [v1]
lists:
  spec/listeners: {keys: [name]}
references:
- to: [Gateway.gateway.networking.k8s.io]
  qualified: true
  paths:
  - spec/parentRef/name
- to: [Secret]
  qualified: true
  paths:
  - spec/listeners/tls/certificateRefs/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: BackendTLSPolicy.gateway.networking.k8s.io
versions: [v1, v1alpha3]
references:
- to: [Service]
  qualified: true
  paths:
  - spec/targetRefs/name
- to: [ConfigMap, Secret]
  qualified: true
  paths:
  - spec/validation/caCertificateRefs/name
