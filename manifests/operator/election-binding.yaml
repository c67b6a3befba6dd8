apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: raycontroller-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: raycontroller-election
subjects:
  - kind: ServiceAccount
    name: raycontroller
