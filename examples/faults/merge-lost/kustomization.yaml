openapi:
  path: schema.json
resources:
- ../base
patches:
- path: verbose.yaml
