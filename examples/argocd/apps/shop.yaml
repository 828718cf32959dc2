apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
  - clusters:
      selector:
        matchExpressions:
        - {key: env, operator: Exists}
  template:
    metadata:
      name: shop-{{.name}}
    spec:
      project: default
      source:
        repoURL: https://git.example/shop.git
        targetRevision: HEAD
        path: shop/{{.metadata.labels.env}}
      destination:
        name: "{{.name}}"
        namespace: shop
      syncPolicy:
        automated:
          prune: true
