resources:
- ../base
configMapGenerator:
- name: settings
  namespace: store
  literals: [MODE=fast]
