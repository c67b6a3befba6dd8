# Values have the names that they have in KubeRay's chart, so an existing file can be reused.

nameOverride: ""
fullnameOverride: ""

image:
  repository: raycontroller
  tag: ""  # The chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []
operatorCommand: ""  # The image's entry point.

# More than one gives a warm standby.
replicas: 1
leaderElectionEnabled: true
# The Lease's name, if not KubeRay's. Releases that share out namespaces need one each.
leaderElectionId: ""

# The namespaces to serve. Empty is all, or with singleNamespaceInstall the release's own.
watchNamespace: []
# Roles in those namespaces in place of a ClusterRole.
singleNamespaceInstall: false
# Whether to create any RBAC objects, and whether to create those Roles.
rbacEnable: true
crNamespacedRbacEnable: true
serviceAccount:
  create: true
  name: ""  # The release's full name. Required if create is false.
  annotations: {}

batchScheduler:
  name: ""  # volcano, yunikorn, kai-scheduler or scheduler-plugins.
  enabled: false  # The old way to say volcano.
featureGates: []  # Of {name, enabled}.
useKubernetesProxy: false
reconcileConcurrency: 0  # Can only raise the default.
kubeClient:
  qps: 0  # No limit.
  burst: 200
env: []
extraArgs: []

configuration:
  enabled: false
  headSidecarContainers: []
  workerSidecarContainers: []
  defaultContainerEnvs: []
  defaultPodLabels: {}
  defaultPodAnnotations: {}

logging:
  stdoutEncoder: json
  # With both baseDir and fileName, a copy goes to that file on an emptyDir of at most sizeLimit.
  fileEncoder: json
  baseDir: ""
  fileName: ""
  sizeLimit: ""

metrics:
  enabled: true  # The series of each object. Those of the process are always served.
  serviceMonitor:
    enabled: false
    interval: 30s
    honorLabels: true
    additionalLabels: {}
    namespace: ""  # The release's.
service:
  type: ClusterIP
  port: 8080

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}
securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  readOnlyRootFilesystem: true
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
podSecurityContext: {}
livenessProbe:
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  periodSeconds: 2
  timeoutSeconds: 5

# These two are the Pod's.
labels: {}
annotations: {}
nodeSelector: {}
affinity: {}
tolerations: []
priorityClassName: ""
