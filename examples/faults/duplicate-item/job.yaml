apiVersion: batch/v1
kind: Job
metadata:
  name: backup
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: backup
        image: registry.example/backup:1.0
        env:
        - {name: MODE, value: full}
        - {name: MODE, value: quick}
