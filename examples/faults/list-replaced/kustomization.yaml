resources:
- ../crds
- worker.yaml
patches:
- path: threads.yaml
