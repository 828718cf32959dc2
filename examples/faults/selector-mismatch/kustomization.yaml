resources:
- ../base
patches:
- target: {kind: Deployment}
  patch: |
    - {op: replace, path: /spec/template/metadata/labels/app, value: store}
