resources:
- gotk-sync.yaml
