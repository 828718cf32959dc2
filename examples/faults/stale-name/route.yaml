apiVersion: shop.example/v1
kind: Route
metadata:
  name: shop
spec:
  serviceRef:
    name: shop
