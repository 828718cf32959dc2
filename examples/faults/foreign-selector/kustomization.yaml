resources:
- ../base
- policy.yaml
labels:
- pairs: {team: shop}
  includeSelectors: true
