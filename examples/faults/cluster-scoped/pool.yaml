apiVersion: shop.example/v1
kind: Pool
metadata:
  name: spot
