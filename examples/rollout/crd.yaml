# A small workload kind in the manner of Argo's Rollout. kmt has no entry for it, and learns it from this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rollouts.delivery.example.com
spec:
  group: delivery.example.com
  scope: Namespaced
  names:
    kind: Rollout
    plural: rollouts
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
            required: [selector, template]
            properties:
              replicas: {type: integer}
              steps:
                type: array
                items:
                  type: object
                  properties:
                    weight: {type: integer}
              selector:
                type: object
                properties:
                  matchLabels:
                    type: object
                    additionalProperties: {type: string}
              template:
                type: object
                properties:
                  metadata:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  spec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      containers:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          required: [name]
                          properties:
                            name: {type: string}
                            image: {type: string}
