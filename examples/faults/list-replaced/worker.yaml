apiVersion: shop.example/v1
kind: Worker
metadata:
  name: mail
spec:
  queues:
  - {name: receipts, threads: 2}
  - {name: offers, threads: 1}
