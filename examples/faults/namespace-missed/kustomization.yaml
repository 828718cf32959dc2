namespace: shop
helmCharts:
- name: cache
