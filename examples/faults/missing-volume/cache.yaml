apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  template:
    spec:
      containers:
      - name: app
        volumeMounts:
        - {name: cache, mountPath: /var/cache}
