apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      initContainers:
      - {name: wait-for-db, image: "registry.example/wait:1.0"}
      - {name: migrate, image: "registry.example/migrate:1.0"}
      containers:
      - name: app
        image: registry.example/shop:1.0
        envFrom:
        - configMapRef: {name: settings}
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  selector: {app: shop}
  ports:
  - {name: web, port: 80, protocol: TCP}
