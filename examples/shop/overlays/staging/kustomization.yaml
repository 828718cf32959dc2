namespace: shop-staging
resources:
  - namespace.yaml
  - ../../base
labels:
  - pairs:
      environment: staging
secretGenerator:
  - name: shop-database
    literals:
      - USER=shop
      - PASSWORD=example-for-staging
configMapGenerator:
  - name: shop-settings
    behavior: merge
    literals:
      - LOG_LEVEL=debug
images:
  - name: shop
    newTag: 1.5.0
