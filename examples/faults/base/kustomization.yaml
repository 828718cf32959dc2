# This base is sound. Each directory beside it makes one mistake, and is named after the rule that finds it.
resources:
- shop.yaml
