{{- $v := .Values }}
{{- if and (gt (int $v.replicas) 1) (not $v.leaderElectionEnabled) }}
{{- fail "with replicas above 1, leaderElectionEnabled must be true, or every replica would act" }}
{{- end }}
{{- $logsToFile := and $v.logging.baseDir $v.logging.fileName }}
{{- $annotations := deepCopy ($v.annotations | default dict) }}
{{- if $v.configuration.enabled }}
{{- /* The file is read once, so a change must restart the Pod. */}}
{{- $_ := set $annotations "raycontroller/configuration" (toYaml $v.configuration | sha256sum) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "raycontroller.metadata" . | nindent 2 }}
spec:
  replicas: {{ $v.replicas }}
  strategy:
    {{- if $v.leaderElectionEnabled }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "raycontroller.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "raycontroller.labels" . | fromYaml) ($v.labels | default dict) | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "raycontroller.account" . | quote }}
      terminationGracePeriodSeconds: 15
      {{- range $field, $value := pick $v "imagePullSecrets" "nodeSelector" "affinity" "tolerations" "priorityClassName" }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with $v.podSecurityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ printf "%s:%s" $v.image.repository (toString ($v.image.tag | default .Chart.AppVersion)) | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          {{- with $v.operatorCommand }}
          command: [{{ quote . }}]
          {{- end }}
          args:
            - --enable-leader-election={{ $v.leaderElectionEnabled }}
            - --enable-metrics={{ $v.metrics.enabled }}
            {{- $flags := dict
              "leader-election-id" $v.leaderElectionId
              "watch-namespace" (include "raycontroller.namespaces" .)
              "batch-scheduler" $v.batchScheduler.name
              "enable-batch-scheduler" $v.batchScheduler.enabled
              "use-kubernetes-proxy" $v.useKubernetesProxy
              "reconcile-concurrency" $v.reconcileConcurrency
              "qps" $v.kubeClient.qps
              "burst" (and $v.kubeClient.qps $v.kubeClient.burst)
              "log-stdout-encoder" $v.logging.stdoutEncoder
              "log-file-encoder" (and $logsToFile $v.logging.fileEncoder)
              "log-file-path" (and $logsToFile (printf "%s/%s" $v.logging.baseDir $v.logging.fileName))
              "config" (and $v.configuration.enabled "/etc/raycontroller/config.yaml")
            }}
            {{- range $flag, $value := $flags }}
            {{- with $value }}
            - {{ printf "--%s=%v" $flag . | quote }}
            {{- end }}
            {{- end }}
            {{- range $v.featureGates }}
            - {{ printf "--feature-gates=%s=%v" .name .enabled | quote }}
            {{- end }}
            {{- range $v.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $v.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: probes, containerPort: 8082}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            {{- with $v.livenessProbe }}{{ toYaml . | nindent 12 }}{{ end }}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            {{- with $v.readinessProbe }}{{ toYaml . | nindent 12 }}{{ end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml $v.resources | nindent 12 }}
          securityContext: {{- toYaml $v.securityContext | nindent 12 }}
      {{- if or $logsToFile $v.configuration.enabled }}
          volumeMounts:
            {{- if $logsToFile }}
            - {name: logs, mountPath: {{ quote $v.logging.baseDir }}}
            {{- end }}
            {{- if $v.configuration.enabled }}
            - {name: configuration, mountPath: /etc/raycontroller, readOnly: true}
            {{- end }}
      volumes:
        {{- if $logsToFile }}
        - name: logs
          emptyDir: { {{- with $v.logging.sizeLimit }}sizeLimit: {{ . }}{{ end -}} }
        {{- end }}
        {{- if $v.configuration.enabled }}
        - name: configuration
          configMap: {name: {{ include "raycontroller.fullname" . | quote }}}
        {{- end }}
      {{- end }}
