apiVersion: delivery.example.com/v1
kind: Rollout
metadata:
  name: web
spec:
  steps:
  - weight: 20
  - weight: 100
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - name: web
        image: nginx:1.27
        env:
        - name: LOG_LEVEL
          value: debug
        - name: PORT
          value: "8080"
        envFrom:
        - configMapRef:
            name: web
      - name: cache
        image: redis:7
