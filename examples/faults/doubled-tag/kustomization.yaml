resources:
- ../base
images:
- name: registry.example/shop
  tagSuffix: -slim
