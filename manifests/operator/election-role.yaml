# Generated from manifests/permissions.py by `make generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: raycontroller-election}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, watch, create, update]
