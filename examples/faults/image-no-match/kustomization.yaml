resources:
- ../base
images:
- {name: shop, newTag: "2.0"}
