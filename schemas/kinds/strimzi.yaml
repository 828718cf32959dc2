apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Kafka.kafka.strimzi.io
versions: [v1, v1beta2]
references:
- to: [Secret]
  paths:
  - spec/kafka/listeners/configuration/brokerCertChainAndKey/secretName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: KafkaNodePool.kafka.strimzi.io
versions: [v1, v1beta2]
references:
- to: [Kafka.kafka.strimzi.io]
  paths:
  - metadata/labels/strimzi.io\/cluster
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: KafkaTopic.kafka.strimzi.io
versions: [v1, v1beta2]
references:
- to: [Kafka.kafka.strimzi.io]
  paths:
  - metadata/labels/strimzi.io\/cluster
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: KafkaUser.kafka.strimzi.io
versions: [v1, v1beta2]
references:
- to: [Kafka.kafka.strimzi.io]
  paths:
  - metadata/labels/strimzi.io\/cluster
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: KafkaRebalance.kafka.strimzi.io
versions: [v1, v1beta2]
references:
- to: [Kafka.kafka.strimzi.io]
  paths:
  - metadata/labels/strimzi.io\/cluster
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: KafkaConnect.kafka.strimzi.io
versions: [v1, v1beta2]
references:
- to: [Secret]
  paths:
  - spec/authentication/certificateAndKey/secretName
  - spec/authentication/passwordSecret/secretName
  - spec/tls/trustedCertificates/secretName
  - spec/build/output/pushSecret
  - spec/template/buildConfig/pullSecret
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: KafkaConnector.kafka.strimzi.io
versions: [v1, v1beta2]
references:
- to: [KafkaConnect.kafka.strimzi.io]
  paths:
  - metadata/labels/strimzi.io\/cluster
