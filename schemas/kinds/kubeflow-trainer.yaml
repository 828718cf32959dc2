apiVersion: kmt/v1
kind: KindRules
metadata:
  name: TrainJob.trainer.kubeflow.org
versions: [v1alpha1]
images: [spec/trainer/image]
references:
- to: [ClusterTrainingRuntime.trainer.kubeflow.org, TrainingRuntime.trainer.kubeflow.org]
  qualified: true
  paths:
  - spec/runtimeRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterTrainingRuntime.trainer.kubeflow.org
versions: [v1alpha1]
clusterScoped: true
