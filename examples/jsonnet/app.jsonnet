function(port=80) [
  {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'greeter' },
    spec: { ports: [{ name: 'http', port: port, targetPort: 8080 }] },
  },
]
