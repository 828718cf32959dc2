clusters:
- {name: staging, server: https://staging.example, labels: {env: staging}}
- {name: eu, server: https://eu.example, labels: {env: prod}}
- {name: us, server: https://us.example, labels: {env: prod}}
