configMapGenerator:
- name: settings
  files: [shop.ini]
