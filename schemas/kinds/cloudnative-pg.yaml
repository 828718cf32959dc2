apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Cluster.postgresql.cnpg.io
versions: [v1]
references:
- to: [Secret]
  paths:
  - spec/certificates/clientCASecret
  - spec/certificates/replicationTLSSecret
  - spec/certificates/serverCASecret
  - spec/certificates/serverTLSSecret
  - spec/backup/barmanObjectStore/endpointCA/name
  - spec/backup/barmanObjectStore/s3Credentials/accessKeyId/name
  - spec/backup/barmanObjectStore/s3Credentials/secretAccessKey/name
  - spec/backup/barmanObjectStore/s3Credentials/region/name
  - spec/backup/barmanObjectStore/s3Credentials/sessionToken/name
  - spec/backup/barmanObjectStore/azureCredentials/connectionString/name
  - spec/backup/barmanObjectStore/azureCredentials/storageAccount/name
  - spec/backup/barmanObjectStore/azureCredentials/storageKey/name
  - spec/backup/barmanObjectStore/azureCredentials/storageSasToken/name
  - spec/backup/barmanObjectStore/googleCredentials/applicationCredentials/name
  - spec/externalClusters/barmanObjectStore/endpointCA/name
  - spec/externalClusters/barmanObjectStore/s3Credentials/accessKeyId/name
  - spec/externalClusters/barmanObjectStore/s3Credentials/secretAccessKey/name
  - spec/externalClusters/barmanObjectStore/s3Credentials/region/name
  - spec/externalClusters/barmanObjectStore/s3Credentials/sessionToken/name
  - spec/externalClusters/barmanObjectStore/azureCredentials/connectionString/name
  - spec/externalClusters/barmanObjectStore/azureCredentials/storageAccount/name
  - spec/externalClusters/barmanObjectStore/azureCredentials/storageKey/name
  - spec/externalClusters/barmanObjectStore/azureCredentials/storageSasToken/name
  - spec/externalClusters/barmanObjectStore/googleCredentials/applicationCredentials/name
- to: [Backup.postgresql.cnpg.io]
  paths:
  - spec/bootstrap/recovery/backup/name
- to: [ImageCatalog.postgresql.cnpg.io, ClusterImageCatalog.postgresql.cnpg.io]
  qualified: true
  paths:
  - spec/imageCatalogRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Pooler.postgresql.cnpg.io
versions: [v1]
references:
- to: [Cluster.postgresql.cnpg.io]
  paths:
  - spec/cluster/name
- to: [ImageCatalog.postgresql.cnpg.io, ClusterImageCatalog.postgresql.cnpg.io]
  qualified: true
  paths:
  - spec/pgbouncer/imageCatalogRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Backup.postgresql.cnpg.io
versions: [v1]
references:
- to: [Cluster.postgresql.cnpg.io]
  paths:
  - spec/cluster/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ScheduledBackup.postgresql.cnpg.io
versions: [v1]
references:
- to: [Cluster.postgresql.cnpg.io]
  paths:
  - spec/cluster/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Database.postgresql.cnpg.io
versions: [v1]
references:
- to: [Cluster.postgresql.cnpg.io]
  paths:
  - spec/cluster/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Publication.postgresql.cnpg.io
versions: [v1]
references:
- to: [Cluster.postgresql.cnpg.io]
  paths:
  - spec/cluster/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Subscription.postgresql.cnpg.io
versions: [v1]
references:
- to: [Cluster.postgresql.cnpg.io]
  paths:
  - spec/cluster/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ImageCatalog.postgresql.cnpg.io
versions: [v1]
images: [spec/images/image]
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterImageCatalog.postgresql.cnpg.io
versions: [v1]
clusterScoped: true
images: [spec/images/image]
