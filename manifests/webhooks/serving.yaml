apiVersion: v1
kind: Service
metadata:
  name: raycontroller-webhooks
spec:
  selector: {app.kubernetes.io/name: raycontroller}
  ports:
    - {name: webhooks, port: 443, targetPort: webhooks}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: raycontroller-webhooks
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: raycontroller-webhooks
spec:
  dnsNames: [raycontroller-webhooks.NAMESPACE.svc]
  issuerRef: {kind: Issuer, name: raycontroller-webhooks}
  secretName: raycontroller-webhooks
