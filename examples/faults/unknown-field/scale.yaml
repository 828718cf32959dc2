apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replica: 3
