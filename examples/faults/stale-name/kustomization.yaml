resources:
- ../base
- route.yaml
namePrefix: eu-
