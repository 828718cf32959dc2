# Argo CD Image Updater writes this.
kustomize:
  images:
  - shop:1.5.0
