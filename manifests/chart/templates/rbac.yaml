{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "raycontroller.account" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "raycontroller.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- if .Values.rbacEnable }}
{{- $name := include "raycontroller.fullname" . }}
{{- $namespaces := include "raycontroller.namespaces" . }}
{{- $groups := .Files.Get "files/rules.yaml" | fromYaml }}
{{- $rules := concat $groups.always (get $groups (include "raycontroller.scheduler" .) | default list) }}
{{- if .Values.useKubernetesProxy }}{{ $rules = concat $rules $groups.proxy }}{{ end }}

{{- if .Values.leaderElectionEnabled }}
{{- include "raycontroller.grant" (dict "root" . "kind" "Role" "name" (printf "%s-election" $name) "namespace" .Release.Namespace "rules" $groups.election) }}
{{- if not $namespaces }}{{ $rules = concat $rules $groups.rivals }}{{ end }}
{{- end }}

{{- if not .Values.singleNamespaceInstall }}
{{- include "raycontroller.grant" (dict "root" . "kind" "ClusterRole" "name" $name "rules" $rules) }}
{{- else if .Values.crNamespacedRbacEnable }}
{{- range splitList "," $namespaces | uniq }}
{{- include "raycontroller.grant" (dict "root" $ "kind" "Role" "name" $name "namespace" . "rules" $rules) }}
{{- end }}
{{- end }}
{{- end }}
