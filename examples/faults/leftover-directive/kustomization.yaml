resources:
- ../crds
- worker.yaml
patches:
- path: no-offers.yaml
