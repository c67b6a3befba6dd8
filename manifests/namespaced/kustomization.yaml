# An operator that serves only the namespace that it runs in, and has no rights outside it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../operator
  - role.yaml
  - binding.yaml
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --watch-namespace=$(POD_NAMESPACE)
      - op: add
        path: /spec/template/spec/containers/0/env
        value: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
