namespace: shop-prod
resources:
  - namespace.yaml
  - ../../base
labels:
  - pairs:
      environment: prod
secretGenerator:
  - name: shop-database
    literals:
      - USER=shop
      - PASSWORD=example-for-prod
patches:
  - path: capacity.yaml
