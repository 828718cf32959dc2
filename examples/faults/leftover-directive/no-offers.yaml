apiVersion: shop.example/v1
kind: Worker
metadata:
  name: mail
spec:
  queues:
  - {name: offers, $patch: delete}
