apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: cache
  namespace: shop
spec:
  interval: 1h
  url: oci://registry.example/charts/cache
  ref:
    tag: 2.1.0
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cache
  namespace: shop
spec:
  interval: 1h
  chartRef:
    kind: OCIRepository
    name: cache
