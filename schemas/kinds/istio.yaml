# A host or a gateway follows its object only as a short name, not as NAME.NAMESPACE.svc or NAMESPACE/NAME.
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: VirtualService.networking.istio.io
versions: [v1, v1beta1, v1alpha3]
references:
- to: [Gateway.networking.istio.io]
  paths:
  - spec/gateways
  - spec/http/match/gateways
  - spec/tcp/match/gateways
  - spec/tls/match/gateways
- to: [Service]
  paths:
  - spec/hosts
  - spec/http/route/destination/host
  - spec/http/mirror/host
  - spec/http/mirrors/destination/host
  - spec/tcp/route/destination/host
  - spec/tls/route/destination/host
- to: [VirtualService.networking.istio.io]
  qualified: true
  paths:
  - spec/http/delegate/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: DestinationRule.networking.istio.io
versions: [v1, v1beta1, v1alpha3]
references:
- to: [Service]
  paths:
  - spec/host
- to: [Secret]
  paths:
  - spec/trafficPolicy/tls/credentialName
  - spec/trafficPolicy/portLevelSettings/tls/credentialName
  - spec/subsets/trafficPolicy/tls/credentialName
  - spec/subsets/trafficPolicy/portLevelSettings/tls/credentialName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Gateway.networking.istio.io
versions: [v1, v1beta1, v1alpha3]
references:
- to: [Secret]
  paths:
  - spec/servers/tls/credentialName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Sidecar.networking.istio.io
versions: [v1, v1beta1, v1alpha3]
references:
- to: [Secret]
  paths:
  - spec/ingress/tls/credentialName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: AuthorizationPolicy.security.istio.io
versions: [v1, v1beta1]
references:
- to: [Gateway.gateway.networking.k8s.io, Service, ServiceEntry.networking.istio.io]
  qualified: true
  paths:
  - spec/targetRef/name
  - spec/targetRefs/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: RequestAuthentication.security.istio.io
versions: [v1, v1beta1]
references:
- to: [Gateway.gateway.networking.k8s.io, Service, ServiceEntry.networking.istio.io]
  qualified: true
  paths:
  - spec/targetRef/name
  - spec/targetRefs/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Telemetry.telemetry.istio.io
versions: [v1, v1alpha1]
references:
- to: [Gateway.gateway.networking.k8s.io, Service, ServiceEntry.networking.istio.io]
  qualified: true
  paths:
  - spec/targetRef/name
  - spec/targetRefs/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: WasmPlugin.extensions.istio.io
versions: [v1alpha1]
references:
- to: [Gateway.gateway.networking.k8s.io, Service, ServiceEntry.networking.istio.io]
  qualified: true
  paths:
  - spec/targetRef/name
  - spec/targetRefs/name
- to: [Secret]
  paths:
  - spec/imagePullSecret
