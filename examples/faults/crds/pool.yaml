apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.shop.example
spec:
  group: shop.example
  scope: Cluster
  names: {kind: Pool, plural: pools}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              min: {type: integer, default: 1}
              max: {type: integer, default: 10}
            x-kubernetes-validations:
            - rule: self.min <= self.max
              message: min may not be more than max
