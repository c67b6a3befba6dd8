apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: raycontroller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: raycontroller
subjects:
  - kind: ServiceAccount
    name: raycontroller
