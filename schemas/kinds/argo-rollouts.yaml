apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Rollout.argoproj.io
versions: [v1alpha1]
podTemplates: [spec/template]
optionalTemplate: true # workloadRef can stand in for the template and the selector
selectors: [spec/selector]
replicas: [spec/replicas]
restarts: true
immutable: [spec/selector]
references:
- to: [Service]
  paths:
  - spec/strategy/blueGreen/activeService
  - spec/strategy/blueGreen/previewService
  - spec/strategy/canary/canaryService
  - spec/strategy/canary/stableService
  - spec/strategy/canary/pingPong/pingService
  - spec/strategy/canary/pingPong/pongService
  - spec/strategy/canary/trafficRouting/alb/rootService
  - spec/strategy/canary/trafficRouting/smi/rootService
- to: [Ingress.networking.k8s.io]
  paths:
  - spec/strategy/canary/trafficRouting/alb/ingress
  - spec/strategy/canary/trafficRouting/alb/ingresses
  - spec/strategy/canary/trafficRouting/nginx/stableIngress
  - spec/strategy/canary/trafficRouting/nginx/stableIngresses
- to: [VirtualService.networking.istio.io]
  paths:
  - spec/strategy/canary/trafficRouting/istio/virtualService/name
  - spec/strategy/canary/trafficRouting/istio/virtualServices/name
- to: [DestinationRule.networking.istio.io]
  paths:
  - spec/strategy/canary/trafficRouting/istio/destinationRule/name
- to: [Mapping.getambassador.io]
  paths:
  - spec/strategy/canary/trafficRouting/ambassador/mappings
- to: [AnalysisTemplate.argoproj.io, ClusterAnalysisTemplate.argoproj.io]
  qualified: true
  stock: true
  paths:
  - spec/strategy/blueGreen/prePromotionAnalysis/templates/templateName
  - spec/strategy/blueGreen/postPromotionAnalysis/templates/templateName
  - spec/strategy/canary/analysis/templates/templateName
  - spec/strategy/canary/steps/analysis/templates/templateName
  - spec/strategy/canary/steps/experiment/analyses/templateName
- to: [Deployment.apps, ReplicaSet.apps, PodTemplate]
  qualified: true
  stock: true
  paths:
  - spec/workloadRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Experiment.argoproj.io
versions: [v1alpha1]
podTemplates: [spec/templates/template]
selectors: [spec/templates/selector]
references:
- to: [Secret]
  paths:
  - spec/analyses/args/valueFrom/secretKeyRef/name
- to: [AnalysisTemplate.argoproj.io, ClusterAnalysisTemplate.argoproj.io]
  qualified: true
  stock: true
  paths:
  - spec/analyses/templateName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: AnalysisTemplate.argoproj.io
versions: [v1alpha1]
podTemplates: [spec/metrics/provider/job/spec/template]
jobSelectors: [spec/metrics/provider/job/spec/selector]
references:
- to: [Secret]
  paths:
  - spec/args/valueFrom/secretKeyRef/name
  - spec/metrics/provider/datadog/secretRef/name
- to: [AnalysisTemplate.argoproj.io, ClusterAnalysisTemplate.argoproj.io]
  qualified: true
  stock: true
  paths:
  - spec/templates/templateName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterAnalysisTemplate.argoproj.io
versions: [v1alpha1]
clusterScoped: true
podTemplates: [spec/metrics/provider/job/spec/template]
jobSelectors: [spec/metrics/provider/job/spec/selector]
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: AnalysisRun.argoproj.io
versions: [v1alpha1]
podTemplates: [spec/metrics/provider/job/spec/template]
jobSelectors: [spec/metrics/provider/job/spec/selector]
references:
- to: [Secret]
  paths:
  - spec/args/valueFrom/secretKeyRef/name
  - spec/metrics/provider/datadog/secretRef/name
