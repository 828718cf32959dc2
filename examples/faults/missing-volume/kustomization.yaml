resources:
- ../base
patches:
- path: cache.yaml
