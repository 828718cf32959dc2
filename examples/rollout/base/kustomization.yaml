resources:
- rollout.yaml
configMapGenerator:
- name: web
  literals:
  - GREETING=hello
