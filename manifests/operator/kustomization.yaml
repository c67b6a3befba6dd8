# What every installation has. It needs the rights of ../cluster-wide or ../namespaced.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - election-role.yaml
  - election-binding.yaml
  - deployment.yaml
  - service.yaml
labels:
  - pairs: {app.kubernetes.io/name: raycontroller}
    includeSelectors: true
