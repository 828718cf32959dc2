resources:
- ../base
replacements:
- source: {kind: Service, name: shop}
  targets:
  - select: {kind: Deployment, name: shpo}
    fieldPaths: [spec.template.spec.subdomain]
    options: {create: true}
