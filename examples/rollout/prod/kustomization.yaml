resources:
- ../base
labels:
- pairs:
    env: prod
  includeSelectors: true
patches:
- path: quiet.yaml
