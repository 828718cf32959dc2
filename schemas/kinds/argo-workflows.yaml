apiVersion: kmt/v1
kind: KindRules
metadata:
  name: Workflow.argoproj.io
versions: [v1alpha1]
references:
- to: [WorkflowTemplate.argoproj.io, ClusterWorkflowTemplate.argoproj.io]
  qualified: true
  stock: true
  paths:
  - spec/workflowTemplateRef/name
  - spec/templates/steps/templateRef/name
  - spec/templates/dag/tasks/templateRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: WorkflowTemplate.argoproj.io
versions: [v1alpha1]
references:
- to: [WorkflowTemplate.argoproj.io, ClusterWorkflowTemplate.argoproj.io]
  qualified: true
  stock: true
  paths:
  - spec/workflowTemplateRef/name
  - spec/templates/steps/templateRef/name
  - spec/templates/dag/tasks/templateRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: ClusterWorkflowTemplate.argoproj.io
versions: [v1alpha1]
clusterScoped: true
references:
- to: [WorkflowTemplate.argoproj.io, ClusterWorkflowTemplate.argoproj.io]
  qualified: true
  stock: true
  paths:
  - spec/workflowTemplateRef/name
  - spec/templates/steps/templateRef/name
  - spec/templates/dag/tasks/templateRef/name
---
apiVersion: kmt/v1
kind: KindRules
metadata:
  name: CronWorkflow.argoproj.io
versions: [v1alpha1]
references:
- to: [WorkflowTemplate.argoproj.io, ClusterWorkflowTemplate.argoproj.io]
  qualified: true
  stock: true
  paths:
  - spec/workflowSpec/workflowTemplateRef/name
  - spec/workflowSpec/templates/steps/templateRef/name
  - spec/workflowSpec/templates/dag/tasks/templateRef/name
