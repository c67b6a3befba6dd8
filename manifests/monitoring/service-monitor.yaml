apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: raycontroller
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: raycontroller}
  endpoints:
    # An object's series carry its own namespace, which the operator's must not replace.
    - {port: http, interval: 30s, honorLabels: true}
