replicas: 1
logLevel: warning
