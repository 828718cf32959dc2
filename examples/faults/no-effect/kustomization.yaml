resources:
- ../base
patches:
- path: scale.yaml
replicas:
- {name: shop, count: 2}
