{{- if .Values.configuration.enabled }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "raycontroller.metadata" . | nindent 2 }}
data:
  config.yaml: |
    apiVersion: config.ray.io/v1alpha1
    kind: Configuration
    {{- omit .Values.configuration "enabled" | toYaml | nindent 4 }}
{{- end }}
