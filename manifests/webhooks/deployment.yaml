apiVersion: apps/v1
kind: Deployment
metadata:
  name: raycontroller
spec:
  # While none answers, no Ray object can be written.
  replicas: 2
  template:
    spec:
      containers:
        - name: operator
          env:
            - {name: ENABLE_WEBHOOKS, value: "true"}
          ports:
            - {name: webhooks, containerPort: 9443}
          volumeMounts:
            - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - name: certificate
          secret: {secretName: raycontroller-webhooks}
