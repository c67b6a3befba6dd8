apiVersion: v1
kind: Service
metadata: {{- include "raycontroller.metadata" . | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "raycontroller.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}

{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "raycontroller.fullname" $ | quote }}
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels: {{- include "raycontroller.labels" $ | fromYaml | merge (dict) (.additionalLabels | default dict) | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    matchNames: [{{ $.Release.Namespace | quote }}]
  selector:
    matchLabels: {{- include "raycontroller.selector" $ | nindent 6 }}
  endpoints:
    - {port: http, interval: {{ .interval }}, honorLabels: {{ .honorLabels }}}
{{- end }}
{{- end }}
