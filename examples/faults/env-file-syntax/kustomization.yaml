configMapGenerator:
- name: settings
  envs: [shop.env]
