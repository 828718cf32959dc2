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
restartsOn:
- spec/{version,imagePullPolicy,volumeMounts,additionalArgs,enableFeatures,listenLocal,logFormat,logLevel,portName}
- spec/{secrets,configMaps,externalUrl,routePrefix,enableRemoteWriteReceiver,walCompression}
- spec/{enableAdminAPI,query,thanos}
references:
- to: [Secret]
  paths:
  - spec/additional{Scrape,AlertManager,AlertRelabel}Configs/name
  - spec/thanos/{objectStorageConfig,tracingConfig}/name
  - spec/remoteWrite/azureAd/oauth/clientSecret/name
  - spec/{alerting/alertmanagers,apiserverConfig,remoteRead,remoteWrite,scrapeClasses}/authorization/credentials/name
  - spec/{alerting/alertmanagers,apiserverConfig,remoteRead,remoteWrite}/basicAuth/{username,password}/name
  - spec/{alerting/alertmanagers,remoteWrite}/sigv4/{accessKey,secretKey}/name
  - spec/remote{Read,Write}/oauth2/{clientId/secret,clientSecret}/name
  - spec/remote{Read,Write}/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/{alerting/alertmanagers,apiserverConfig}/tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/{scrapeClasses,tracingConfig}/tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/thanos/grpcServerTlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/web/tlsConfig/{client_ca/secret,cert/secret,keySecret}/name
- to: [ConfigMap]
  paths:
  - spec/remote{Read,Write}/oauth2/clientId/configMap/name
  - spec/remote{Read,Write}/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/{alerting/alertmanagers,apiserverConfig}/tlsConfig/{ca,cert}/configMap/name
  - spec/{scrapeClasses,tracingConfig}/tlsConfig/{ca,cert}/configMap/name
  - spec/thanos/grpcServerTlsConfig/{ca,cert}/configMap/name
  - spec/web/tlsConfig/{client_ca,cert}/configMap/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: PrometheusAgent.monitoring.coreos.com
versions: [v1alpha1]
podSpecs: [spec]
podMetadata: [spec/podMetadata]
replicas: [spec/replicas] # the scale subresource counts shards
images: [spec/image]
restarts: true
restartsOn:
- spec/{version,imagePullPolicy,volumeMounts,additionalArgs,enableFeatures,listenLocal,logFormat,logLevel,portName}
- spec/{secrets,configMaps,externalUrl,routePrefix,enableRemoteWriteReceiver,walCompression}
references:
- to: [Secret]
  paths:
  - spec/additionalScrapeConfigs/name
  - spec/remoteWrite/azureAd/oauth/clientSecret/name
  - spec/{apiserverConfig,remoteWrite,scrapeClasses}/authorization/credentials/name
  - spec/{apiserverConfig,remoteWrite}/basicAuth/{username,password}/name
  - spec/remoteWrite/sigv4/{accessKey,secretKey}/name
  - spec/remoteWrite/oauth2/{clientId/secret,clientSecret}/name
  - spec/remoteWrite/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/{apiserverConfig,scrapeClasses,tracingConfig}/tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/web/tlsConfig/{client_ca/secret,cert/secret,keySecret}/name
- to: [ConfigMap]
  paths:
  - spec/remoteWrite/oauth2/clientId/configMap/name
  - spec/remoteWrite/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/{apiserverConfig,scrapeClasses,tracingConfig}/tlsConfig/{ca,cert}/configMap/name
  - spec/web/tlsConfig/{client_ca,cert}/configMap/name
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
restartsOn:
- spec/{version,imagePullPolicy,volumeMounts,additionalArgs,enableFeatures,listenLocal,logFormat,logLevel,portName}
- spec/{secrets,configMaps,externalUrl,routePrefix,retention,additionalPeers}
references:
- to: [Secret]
  paths:
  - spec/configSecret
  - spec/alertmanagerConfiguration/templates/secret/name
  - spec/alertmanagerConfiguration/global/{opsGenieApiKey,opsGenieApiUrl,slackApiUrl,mattermost/webhookURL}/name
  - spec/alertmanagerConfiguration/global/{rocketChat/token,rocketChat/tokenID,victorops/apiKey,wechat/apiSecret}/name
  - spec/alertmanagerConfiguration/global/smtp/{authPassword,authSecret}/name
  - spec/alertmanagerConfiguration/global/httpConfig/bearerTokenSecret/name
  - spec/alertmanagerConfiguration/global/httpConfig/authorization/credentials/name
  - spec/alertmanagerConfiguration/global/httpConfig/basicAuth/{username,password}/name
  - spec/alertmanagerConfiguration/global/httpConfig/oauth2/{clientId/secret,clientSecret}/name
  - spec/alertmanagerConfiguration/global/httpConfig/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/alertmanagerConfiguration/global/smtp/tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/clusterTLS/client/{ca/secret,cert/secret,keySecret}/name
  - spec/{web/tlsConfig,clusterTLS/server}/{client_ca/secret,cert/secret,keySecret}/name
- to: [ConfigMap]
  paths:
  - spec/alertmanagerConfiguration/templates/configMap/name
  - spec/alertmanagerConfiguration/global/httpConfig/oauth2/clientId/configMap/name
  - spec/alertmanagerConfiguration/global/httpConfig/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/alertmanagerConfiguration/global/smtp/tlsConfig/{ca,cert}/configMap/name
  - spec/clusterTLS/client/{ca,cert}/configMap/name
  - spec/{web/tlsConfig,clusterTLS/server}/{client_ca,cert}/configMap/name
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
restartsOn:
- spec/{version,imagePullPolicy,volumeMounts,additionalArgs,enableFeatures,listenLocal,logFormat,logLevel,portName}
- spec/{routePrefix,externalPrefix,retention,evaluationInterval,labels,queryEndpoints,alertmanagersUrl}
- spec/{alertmanagersConfig,alertRelabelConfigs,objectStorageConfig,queryConfig,tracingConfig}
references:
- to: [Secret]
  paths:
  - spec/{alertmanagersConfig,alertRelabelConfigs,objectStorageConfig,queryConfig,tracingConfig}/name
  - spec/remoteWrite/azureAd/oauth/clientSecret/name
  - spec/remoteWrite/authorization/credentials/name
  - spec/remoteWrite/basicAuth/{username,password}/name
  - spec/remoteWrite/sigv4/{accessKey,secretKey}/name
  - spec/remoteWrite/oauth2/{clientId/secret,clientSecret}/name
  - spec/remoteWrite/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/grpcServerTlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/web/tlsConfig/{client_ca/secret,cert/secret,keySecret}/name
- to: [ConfigMap]
  paths:
  - spec/remoteWrite/oauth2/clientId/configMap/name
  - spec/remoteWrite/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/grpcServerTlsConfig/{ca,cert}/configMap/name
  - spec/web/tlsConfig/{client_ca,cert}/configMap/name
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
  - spec/endpoints/basicAuth/{username,password}/name
  - spec/endpoints/oauth2/{clientId/secret,clientSecret}/name
  - spec/endpoints/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
- to: [ConfigMap]
  paths:
  - spec/endpoints/oauth2/clientId/configMap/name
  - spec/endpoints/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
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
  - spec/podMetricsEndpoints/basicAuth/{username,password}/name
  - spec/podMetricsEndpoints/oauth2/{clientId/secret,clientSecret}/name
  - spec/podMetricsEndpoints/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
- to: [ConfigMap]
  paths:
  - spec/podMetricsEndpoints/oauth2/clientId/configMap/name
  - spec/podMetricsEndpoints/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Probe.monitoring.coreos.com
versions: [v1]
references:
- to: [Secret]
  paths:
  - spec/bearerTokenSecret/name
  - spec/authorization/credentials/name
  - spec/basicAuth/{username,password}/name
  - spec/oauth2/{clientId/secret,clientSecret}/name
  - spec/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
- to: [ConfigMap]
  paths:
  - spec/oauth2/clientId/configMap/name
  - spec/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ScrapeConfig.monitoring.coreos.com
versions: [v1alpha1]
references:
- to: [Secret]
  paths:
  - spec/azureSDConfigs/clientSecret/name
  - spec/consulSDConfigs/tokenRef/name
  - spec/{ec2,lightSail}SDConfigs/{accessKey,secretKey}/name
  - spec/openstackSDConfigs/{applicationCredentialSecret,password}/name
  - spec/ovhcloudSDConfigs/{applicationSecret,consumerKey}/name
  - spec/scalewaySDConfigs/secretKey/name
  - spec/authorization/credentials/name
  - spec/{azure,consul,docker,dockerSwarm,eureka,hetzner}SDConfigs/authorization/credentials/name
  - spec/{http,kubernetes,kuma,lightSail,nomad,puppetDB}SDConfigs/authorization/credentials/name
  - spec/{digitalOcean,ionos,linode}SDConfigs/authorization/credentials/name
  - spec/basicAuth/{username,password}/name
  - spec/{azure,consul,docker,dockerSwarm,eureka,hetzner}SDConfigs/basicAuth/{username,password}/name
  - spec/{http,kubernetes,kuma,lightSail,nomad,puppetDB}SDConfigs/basicAuth/{username,password}/name
  - spec/oauth2/{clientId/secret,clientSecret}/name
  - spec/{azure,consul,docker,dockerSwarm,eureka,hetzner}SDConfigs/oauth2/{clientId/secret,clientSecret}/name
  - spec/{http,kubernetes,kuma,lightSail,nomad,puppetDB}SDConfigs/oauth2/{clientId/secret,clientSecret}/name
  - spec/{digitalOcean,ionos,linode}SDConfigs/oauth2/{clientId/secret,clientSecret}/name
  - spec/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/{azure,consul,docker,dockerSwarm}SDConfigs/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/{eureka,hetzner,http,ionos,kubernetes,kuma}SDConfigs/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/{digitalOcean,lightSail,linode}SDConfigs/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/{nomad,puppetDB}SDConfigs/{,oauth2/}tlsConfig/{ca/secret,cert/secret,keySecret}/name
  - spec/{ec2,openstack,scaleway}SDConfigs/tlsConfig/{ca/secret,cert/secret,keySecret}/name
- to: [ConfigMap]
  paths:
  - spec/oauth2/clientId/configMap/name
  - spec/{azure,consul,docker,dockerSwarm,eureka,hetzner}SDConfigs/oauth2/clientId/configMap/name
  - spec/{http,kubernetes,kuma,lightSail,nomad,puppetDB}SDConfigs/oauth2/clientId/configMap/name
  - spec/{digitalOcean,ionos,linode}SDConfigs/oauth2/clientId/configMap/name
  - spec/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/{azure,consul,docker,dockerSwarm}SDConfigs/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/{eureka,hetzner,http,ionos,kubernetes,kuma}SDConfigs/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/{digitalOcean,lightSail,linode}SDConfigs/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/{nomad,puppetDB}SDConfigs/{,oauth2/}tlsConfig/{ca,cert}/configMap/name
  - spec/{ec2,openstack,scaleway}SDConfigs/tlsConfig/{ca,cert}/configMap/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: PrometheusRule.monitoring.coreos.com
versions: [v1]
lists:
  spec/groups: {keys: [name]}
