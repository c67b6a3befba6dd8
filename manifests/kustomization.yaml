# The CRDs, and an operator that serves every namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: default
resources:
  - crds/rayclusters.yaml
  - crds/raycronjobs.yaml
  - crds/rayjobs.yaml
  - crds/rayservices.yaml
  - cluster-wide
images:
  - name: raycontroller
    newName: raycontroller
