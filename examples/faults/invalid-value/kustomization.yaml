resources:
- ../base
labels:
- pairs:
    release: 1.4.0+eu
