# An operator that serves every namespace, without the CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: default
resources:
  - ../operator
  - role.yaml
  - binding.yaml
