apiVersion: apps/v1
kind: Deployment
metadata:
  name: raycontroller
spec:
  replicas: 1
  # The new Pod fills its caches before the old one is stopped and hands over the Lease.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      serviceAccountName: raycontroller
      terminationGracePeriodSeconds: 15
      containers:
        - name: operator
          image: raycontroller:0.1.0
          args: [--enable-leader-election=true]
          ports:
            - {name: http, containerPort: 8080}
            - {name: probes, containerPort: 8082}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
