apiVersion: batch/v1
kind: Job
metadata:
  name: backup
spec:
  template:
    spec:
      containers:
      - {name: dump, image: "registry.example/dump:1.0"}
