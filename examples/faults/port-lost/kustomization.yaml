resources:
- ../base
patches:
- path: dns.yaml
