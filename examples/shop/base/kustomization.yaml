resources:
  - deployment.yaml
  - service.yaml
labels:
  - pairs:
      app: shop
    includeSelectors: true
configMapGenerator:
  - name: shop-settings
    literals:
      - CURRENCY=EUR
      - LOG_LEVEL=info
