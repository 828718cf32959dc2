resources:
- deployment.yaml
- migrate.yaml
- service.yaml
