namespace: store
resources:
- ../crds
- pool.yaml
