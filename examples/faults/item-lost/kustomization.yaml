resources:
- ../base
patches:
- path: migrate.yaml
