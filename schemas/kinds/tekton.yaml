apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Task.tekton.dev
versions: [v1, v1beta1]
references:
- to: [StepAction.tekton.dev]
  paths:
  - spec/steps/ref/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Pipeline.tekton.dev
versions: [v1, v1beta1]
references:
- to: [Task.tekton.dev]
  qualified: true
  stock: true
  paths:
  - spec/tasks/taskRef/name
  - spec/finally/taskRef/name
- to: [Pipeline.tekton.dev]
  paths:
  - spec/tasks/pipelineRef/name
  - spec/finally/pipelineRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: TaskRun.tekton.dev
versions: [v1, v1beta1]
references:
- to: [Task.tekton.dev]
  qualified: true
  stock: true
  paths:
  - spec/taskRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: PipelineRun.tekton.dev
versions: [v1, v1beta1]
references:
- to: [Task.tekton.dev]
  qualified: true
  stock: true
  paths:
  - spec/pipelineSpec/tasks/taskRef/name
  - spec/pipelineSpec/finally/taskRef/name
- to: [Pipeline.tekton.dev]
  paths:
  - spec/pipelineRef/name
