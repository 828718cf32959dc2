resources:
- ../base
nameSuffix: -eu
patches:
- target: {kind: Deployment, name: shop-eu}
  patch: |
    - {op: add, path: /spec/replicas, value: 3}
