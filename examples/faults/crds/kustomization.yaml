resources:
- pool.yaml
- worker.yaml
