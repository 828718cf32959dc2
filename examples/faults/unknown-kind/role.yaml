apiVersion: v1
kind: Role
metadata:
  name: reader
