# An operator that serves every namespace, with the validating webhooks. It needs the CRDs and
# cert-manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: default
resources:
  - ../cluster-wide
  - serving.yaml
  - configuration.yaml
patches:
  - path: deployment.yaml
images:
  - name: raycontroller
    newName: raycontroller
# Writes the namespace above into the names that hold it.
replacements:
  - source: {kind: Service, name: raycontroller-webhooks, fieldPath: metadata.namespace}
    targets:
      - select: {kind: Certificate}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 1}
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
