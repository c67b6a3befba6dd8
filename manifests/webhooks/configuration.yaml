apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: raycontroller
  annotations:
    cert-manager.io/inject-ca-from: NAMESPACE/raycontroller-webhooks
# An edit that leaves the spec alone, as a finalizer's removal does, is not even sent. So it works
# while the operator is down.
webhooks:
  - name: vraycluster.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {name: raycontroller-webhooks, path: /validate-ray-io-v1-raycluster}
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayclusters]}
    matchConditions:
      - name: new-spec
        expression: oldObject == null || object.?spec != oldObject.?spec
  - name: vrayjob.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {name: raycontroller-webhooks, path: /validate-ray-io-v1-rayjob}
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayjobs]}
    matchConditions:
      - name: new-spec
        expression: oldObject == null || object.?spec != oldObject.?spec
  - name: vraycronjob.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {name: raycontroller-webhooks, path: /validate-ray-io-v1-raycronjob}
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [raycronjobs]}
    matchConditions:
      - name: new-spec
        expression: oldObject == null || object.?spec != oldObject.?spec
  - name: vrayservice.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {name: raycontroller-webhooks, path: /validate-ray-io-v1-rayservice}
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayservices]}
    matchConditions:
      - name: new-spec
        expression: oldObject == null || object.?spec != oldObject.?spec
