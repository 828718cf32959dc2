apiVersion: kmt/v1
kind: KindRules
metadata:
  name: RayCluster.ray.io
versions: [v1, v1alpha1]
references:
- to: [Secret]
  paths:
  - spec/authOptions/secretName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: RayJob.ray.io
versions: [v1, v1alpha1]
references:
- to: [Secret]
  paths:
  - spec/rayClusterSpec/authOptions/secretName
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: RayService.ray.io
versions: [v1, v1alpha1]
references:
- to: [Secret]
  paths:
  - spec/rayClusterConfig/authOptions/secretName
