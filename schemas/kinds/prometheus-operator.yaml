# spec.secrets and spec.configMaps are not references here: each is mounted at a path that
# holds its name, so a new name would break the settings that give that path.
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Prometheus.monitoring.coreos.com
versions: [v1]
podSpecs: [spec]
podMetadata: [spec/podMetadata]
replicas: [spec/replicas] # the scale subresource counts shards
images: [spec/image, spec/thanos/image]
restarts: true
references:
- to: [Secret]
  paths:
  - spec/additionalScrapeConfigs/name
  - spec/additionalAlertManagerConfigs/name
  - spec/additionalAlertRelabelConfigs/name
  - spec/thanos/objectStorageConfig/name
  - spec/remoteWrite/authorization/credentials/name
  - spec/remoteWrite/basicAuth/username/name
  - spec/remoteWrite/basicAuth/password/name
  - spec/remoteWrite/oauth2/clientId/secret/name
  - spec/remoteWrite/oauth2/clientSecret/name
  - spec/remoteWrite/tlsConfig/ca/secret/name
  - spec/remoteWrite/tlsConfig/cert/secret/name
  - spec/remoteWrite/tlsConfig/keySecret/name
  - spec/remoteRead/authorization/credentials/name
  - spec/remoteRead/basicAuth/username/name
  - spec/remoteRead/basicAuth/password/name
  - spec/remoteRead/oauth2/clientId/secret/name
  - spec/remoteRead/oauth2/clientSecret/name
  - spec/remoteRead/tlsConfig/ca/secret/name
  - spec/remoteRead/tlsConfig/cert/secret/name
  - spec/remoteRead/tlsConfig/keySecret/name
  - spec/web/tlsConfig/client_ca/secret/name
  - spec/web/tlsConfig/cert/secret/name
  - spec/web/tlsConfig/keySecret/name
- to: [ConfigMap]
  paths:
  - spec/remoteWrite/oauth2/clientId/configMap/name
  - spec/remoteWrite/tlsConfig/ca/configMap/name
  - spec/remoteWrite/tlsConfig/cert/configMap/name
  - spec/remoteRead/oauth2/clientId/configMap/name
  - spec/remoteRead/tlsConfig/ca/configMap/name
  - spec/remoteRead/tlsConfig/cert/configMap/name
  - spec/web/tlsConfig/client_ca/configMap/name
  - spec/web/tlsConfig/cert/configMap/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Alertmanager.monitoring.coreos.com
versions: [v1]
podSpecs: [spec]
podMetadata: [spec/podMetadata]
replicas: [spec/replicas]
images: [spec/image]
restarts: true
references:
- to: [Secret]
  paths:
  - spec/configSecret
  - spec/web/tlsConfig/client_ca/secret/name
  - spec/web/tlsConfig/cert/secret/name
  - spec/web/tlsConfig/keySecret/name
- to: [ConfigMap]
  paths:
  - spec/web/tlsConfig/client_ca/configMap/name
  - spec/web/tlsConfig/cert/configMap/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ThanosRuler.monitoring.coreos.com
versions: [v1]
podSpecs: [spec]
podMetadata: [spec/podMetadata]
replicas: [spec/replicas]
images: [spec/image]
restarts: true
references:
- to: [Secret]
  paths:
  - spec/alertmanagersConfig/name
  - spec/objectStorageConfig/name
  - spec/queryConfig/name
---
# A monitor's selector picks objects that may belong to another build, so it takes no labels.
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ServiceMonitor.monitoring.coreos.com
versions: [v1]
references:
- to: [Secret]
  paths:
  - spec/endpoints/bearerTokenSecret/name
  - spec/endpoints/authorization/credentials/name
  - spec/endpoints/basicAuth/username/name
  - spec/endpoints/basicAuth/password/name
  - spec/endpoints/oauth2/clientId/secret/name
  - spec/endpoints/oauth2/clientSecret/name
  - spec/endpoints/tlsConfig/ca/secret/name
  - spec/endpoints/tlsConfig/cert/secret/name
  - spec/endpoints/tlsConfig/keySecret/name
- to: [ConfigMap]
  paths:
  - spec/endpoints/oauth2/clientId/configMap/name
  - spec/endpoints/tlsConfig/ca/configMap/name
  - spec/endpoints/tlsConfig/cert/configMap/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: PodMonitor.monitoring.coreos.com
versions: [v1]
references:
- to: [Secret]
  paths:
  - spec/podMetricsEndpoints/bearerTokenSecret/name
  - spec/podMetricsEndpoints/authorization/credentials/name
  - spec/podMetricsEndpoints/basicAuth/username/name
  - spec/podMetricsEndpoints/basicAuth/password/name
  - spec/podMetricsEndpoints/oauth2/clientId/secret/name
  - spec/podMetricsEndpoints/oauth2/clientSecret/name
  - spec/podMetricsEndpoints/tlsConfig/ca/secret/name
  - spec/podMetricsEndpoints/tlsConfig/cert/secret/name
  - spec/podMetricsEndpoints/tlsConfig/keySecret/name
- to: [ConfigMap]
  paths:
  - spec/podMetricsEndpoints/oauth2/clientId/configMap/name
  - spec/podMetricsEndpoints/tlsConfig/ca/configMap/name
  - spec/podMetricsEndpoints/tlsConfig/cert/configMap/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: PrometheusRule.monitoring.coreos.com
versions: [v1]
lists:
  spec/groups: {keys: [name]}
