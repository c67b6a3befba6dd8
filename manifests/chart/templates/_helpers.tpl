{{- define "raycontroller.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "raycontroller.fullname" -}}
{{- $name := include "raycontroller.name" . }}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $full | trunc 54 | trimSuffix "-" }}
{{- end }}

{{- define "raycontroller.account" -}}
{{- if not (or .Values.serviceAccount.create .Values.serviceAccount.name) }}
{{- /* Not the account named default: Ray's Pods run as that, and would get the operator's rights. */}}
{{- fail "with serviceAccount.create false, set serviceAccount.name to the account that you made" }}
{{- end }}
{{- .Values.serviceAccount.name | default (include "raycontroller.fullname" .) }}
{{- end }}

{{- define "raycontroller.selector" -}}
app.kubernetes.io/name: {{ include "raycontroller.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "raycontroller.labels" -}}
{{ include "raycontroller.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "raycontroller.metadata" -}}
name: {{ include "raycontroller.fullname" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "raycontroller.labels" . | nindent 2 }}
{{- end }}

{{/* The namespaces served, joined by commas. Empty is all. */}}
{{- define "raycontroller.namespaces" -}}
{{- $own := .Values.singleNamespaceInstall | ternary .Release.Namespace "" }}
{{- join "," .Values.watchNamespace | nospace | default $own }}
{{- end }}

{{/* The batch scheduler, by its name in files/rules.yaml. */}}
{{- define "raycontroller.scheduler" -}}
{{- $name := .Values.batchScheduler.name | default (.Values.batchScheduler.enabled | ternary "volcano" "") }}
{{- range .Values.featureGates }}
{{- if and (eq .name "KubernetesWAS") .enabled }}{{ $name = "kubernetes-was" }}{{ end }}
{{- end }}
{{- $name }}
{{- end }}

{{/* A role and its binding. Takes root, kind, name, rules and, for a Role, namespace. */}}
{{- define "raycontroller.grant" }}
{{- $metadata := dict "name" .name "labels" (include "raycontroller.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "raycontroller.account" .root | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
