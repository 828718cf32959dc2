resources:
  - deployment.yaml
configMapGenerator:
  - name: nginx-conf
    files:
      - nginx.conf
