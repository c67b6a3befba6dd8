# Generated from raycontroller/api by `make generate`.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: raycronjobs.ray.io}
spec:
  group: ray.io
  scope: Namespaced
  names:
    kind: RayCronJob
    listKind: RayCronJobList
    plural: raycronjobs
    singular: raycronjob
    categories: [all]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: schedule, type: string, jsonPath: .spec.schedule}
    - {name: timezone, type: string, jsonPath: .spec.timeZone}
    - {name: last schedule, type: date, jsonPath: .status.lastScheduleTime}
    - {name: age, type: date, jsonPath: .metadata.creationTimestamp}
    - {name: suspend, type: boolean, jsonPath: .spec.suspend}
    schema:
      openAPIV3Schema:
        description: Creates a RayJob at each time of a schedule.
        type: object
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            type: object
            properties:
              schedule: {type: string, description: 'When to run: five cron fields, a macro such as `@daily`, or `@every`
                  and a duration.'}
              jobTemplate:
                type: object
                properties:
                  entrypoint: {type: string, description: The shell command that Ray runs.}
                  runtimeEnvYAML: {type: string, description: 'Ray''s runtime environment for the job, as YAML.'}
                  metadata:
                    type: object
                    additionalProperties: {type: string}
                    description: Metadata to store with the job in Ray.
                  jobId: {type: string, description: 'Ray''s submission id. Unset, one is generated; in `InteractiveMode`,
                      set it once you have submitted the job.'}
                  entrypointNumCpus: {type: number, description: CPUs to reserve for the driver.}
                  entrypointNumGpus: {type: number, description: GPUs to reserve for the driver.}
                  entrypointResources: {type: string, description: 'Other resources to reserve for the driver, as a JSON object
                      of numbers.'}
                  submissionMode: {type: string, description: 'Who submits the job: a Pod of its own (`K8sJobMode`), the operator
                      (`HTTPMode`), a container beside the head (`SidecarMode`), or you (`InteractiveMode`).', default: K8sJobMode}
                  rayClusterSpec:
                    type: object
                    properties:
                      headGroupSpec:
                        type: object
                        properties:
                          template:
                            type: object
                            properties:
                              metadata:
                                type: object
                                properties:
                                  annotations:
                                    type: object
                                    additionalProperties: {type: string}
                                  creationTimestamp: {type: string}
                                  finalizers:
                                    type: array
                                    items: {type: string}
                                  labels:
                                    type: object
                                    additionalProperties: {type: string}
                                  name: {type: string}
                                  namespace: {type: string}
                              spec:
                                type: object
                                properties:
                                  activeDeadlineSeconds: {type: integer}
                                  affinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  automountServiceAccountToken: {type: boolean}
                                  containers:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        args:
                                          type: array
                                          items: {type: string}
                                        command:
                                          type: array
                                          items: {type: string}
                                        env:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name: {type: string}
                                              value: {type: string}
                                              valueFrom:
                                                type: object
                                                properties:
                                                  configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                  fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                  fileKeyRef:
                                                    type: object
                                                    properties:
                                                      key: {type: string}
                                                      optional: {type: boolean, default: false}
                                                      path: {type: string}
                                                      volumeName: {type: string}
                                                    required: [key, path, volumeName]
                                                    x-kubernetes-preserve-unknown-fields: true
                                                  resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                  secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                x-kubernetes-preserve-unknown-fields: true
                                            required: [name]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [name]
                                        envFrom:
                                          type: array
                                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        image: {type: string}
                                        imagePullPolicy: {type: string}
                                        lifecycle: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        livenessProbe:
                                          type: object
                                          properties:
                                            exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            failureThreshold: {type: integer}
                                            grpc:
                                              type: object
                                              properties:
                                                mode: {type: string}
                                                port: {type: integer}
                                                service: {type: string, default: ''}
                                              required: [port]
                                              x-kubernetes-preserve-unknown-fields: true
                                            httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            initialDelaySeconds: {type: integer}
                                            periodSeconds: {type: integer}
                                            successThreshold: {type: integer}
                                            tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            terminationGracePeriodSeconds: {type: integer}
                                            timeoutSeconds: {type: integer}
                                          x-kubernetes-preserve-unknown-fields: true
                                        name: {type: string}
                                        ports:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              containerPort: {type: integer}
                                              hostIP: {type: string}
                                              hostPort: {type: integer}
                                              name: {type: string}
                                              protocol: {type: string, default: TCP}
                                            required: [containerPort]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [containerPort, protocol]
                                        readinessProbe:
                                          type: object
                                          properties:
                                            exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            failureThreshold: {type: integer}
                                            grpc:
                                              type: object
                                              properties:
                                                mode: {type: string}
                                                port: {type: integer}
                                                service: {type: string, default: ''}
                                              required: [port]
                                              x-kubernetes-preserve-unknown-fields: true
                                            httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            initialDelaySeconds: {type: integer}
                                            periodSeconds: {type: integer}
                                            successThreshold: {type: integer}
                                            tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            terminationGracePeriodSeconds: {type: integer}
                                            timeoutSeconds: {type: integer}
                                          x-kubernetes-preserve-unknown-fields: true
                                        resizePolicy:
                                          type: array
                                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        resources:
                                          type: object
                                          properties:
                                            claims:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  name: {type: string}
                                                  request: {type: string}
                                                required: [name]
                                                x-kubernetes-preserve-unknown-fields: true
                                              x-kubernetes-list-type: map
                                              x-kubernetes-list-map-keys: [name]
                                            limits:
                                              type: object
                                              additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                            requests:
                                              type: object
                                              additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                          x-kubernetes-preserve-unknown-fields: true
                                        restartPolicy: {type: string}
                                        restartPolicyRules:
                                          type: array
                                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        startupProbe:
                                          type: object
                                          properties:
                                            exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            failureThreshold: {type: integer}
                                            grpc:
                                              type: object
                                              properties:
                                                mode: {type: string}
                                                port: {type: integer}
                                                service: {type: string, default: ''}
                                              required: [port]
                                              x-kubernetes-preserve-unknown-fields: true
                                            httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            initialDelaySeconds: {type: integer}
                                            periodSeconds: {type: integer}
                                            successThreshold: {type: integer}
                                            tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            terminationGracePeriodSeconds: {type: integer}
                                            timeoutSeconds: {type: integer}
                                          x-kubernetes-preserve-unknown-fields: true
                                        stdin: {type: boolean}
                                        stdinOnce: {type: boolean}
                                        terminationMessagePath: {type: string}
                                        terminationMessagePolicy: {type: string}
                                        tty: {type: boolean}
                                        volumeDevices:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              devicePath: {type: string}
                                              name: {type: string}
                                            required: [devicePath, name]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [devicePath]
                                        volumeMounts:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              bindMountOptions:
                                                type: array
                                                items: {type: string}
                                              mountPath: {type: string}
                                              mountPropagation: {type: string}
                                              name: {type: string}
                                              readOnly: {type: boolean}
                                              recursiveReadOnly: {type: string}
                                              subPath: {type: string}
                                              subPathExpr: {type: string}
                                            required: [mountPath, name]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [mountPath]
                                        workingDir: {type: string}
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [name]
                                  dnsConfig: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  dnsPolicy: {type: string}
                                  enableServiceLinks: {type: boolean}
                                  ephemeralContainers:
                                    type: array
                                    items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  evictionResponders:
                                    type: array
                                    items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  hostAliases:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        hostnames:
                                          type: array
                                          items: {type: string}
                                        ip: {type: string}
                                      required: [ip]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [ip]
                                  hostIPC: {type: boolean}
                                  hostNetwork: {type: boolean}
                                  hostPID: {type: boolean}
                                  hostUsers: {type: boolean}
                                  hostname: {type: string}
                                  hostnameOverride: {type: string}
                                  imagePullSecrets:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        name: {type: string, default: ''}
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [name]
                                  initContainers:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        args:
                                          type: array
                                          items: {type: string}
                                        command:
                                          type: array
                                          items: {type: string}
                                        env:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name: {type: string}
                                              value: {type: string}
                                              valueFrom:
                                                type: object
                                                properties:
                                                  configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                  fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                  fileKeyRef:
                                                    type: object
                                                    properties:
                                                      key: {type: string}
                                                      optional: {type: boolean, default: false}
                                                      path: {type: string}
                                                      volumeName: {type: string}
                                                    required: [key, path, volumeName]
                                                    x-kubernetes-preserve-unknown-fields: true
                                                  resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                  secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                x-kubernetes-preserve-unknown-fields: true
                                            required: [name]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [name]
                                        envFrom:
                                          type: array
                                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        image: {type: string}
                                        imagePullPolicy: {type: string}
                                        lifecycle: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        livenessProbe:
                                          type: object
                                          properties:
                                            exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            failureThreshold: {type: integer}
                                            grpc:
                                              type: object
                                              properties:
                                                mode: {type: string}
                                                port: {type: integer}
                                                service: {type: string, default: ''}
                                              required: [port]
                                              x-kubernetes-preserve-unknown-fields: true
                                            httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            initialDelaySeconds: {type: integer}
                                            periodSeconds: {type: integer}
                                            successThreshold: {type: integer}
                                            tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            terminationGracePeriodSeconds: {type: integer}
                                            timeoutSeconds: {type: integer}
                                          x-kubernetes-preserve-unknown-fields: true
                                        name: {type: string}
                                        ports:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              containerPort: {type: integer}
                                              hostIP: {type: string}
                                              hostPort: {type: integer}
                                              name: {type: string}
                                              protocol: {type: string, default: TCP}
                                            required: [containerPort]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [containerPort, protocol]
                                        readinessProbe:
                                          type: object
                                          properties:
                                            exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            failureThreshold: {type: integer}
                                            grpc:
                                              type: object
                                              properties:
                                                mode: {type: string}
                                                port: {type: integer}
                                                service: {type: string, default: ''}
                                              required: [port]
                                              x-kubernetes-preserve-unknown-fields: true
                                            httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            initialDelaySeconds: {type: integer}
                                            periodSeconds: {type: integer}
                                            successThreshold: {type: integer}
                                            tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            terminationGracePeriodSeconds: {type: integer}
                                            timeoutSeconds: {type: integer}
                                          x-kubernetes-preserve-unknown-fields: true
                                        resizePolicy:
                                          type: array
                                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        resources:
                                          type: object
                                          properties:
                                            claims:
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  name: {type: string}
                                                  request: {type: string}
                                                required: [name]
                                                x-kubernetes-preserve-unknown-fields: true
                                              x-kubernetes-list-type: map
                                              x-kubernetes-list-map-keys: [name]
                                            limits:
                                              type: object
                                              additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                            requests:
                                              type: object
                                              additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                          x-kubernetes-preserve-unknown-fields: true
                                        restartPolicy: {type: string}
                                        restartPolicyRules:
                                          type: array
                                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        startupProbe:
                                          type: object
                                          properties:
                                            exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            failureThreshold: {type: integer}
                                            grpc:
                                              type: object
                                              properties:
                                                mode: {type: string}
                                                port: {type: integer}
                                                service: {type: string, default: ''}
                                              required: [port]
                                              x-kubernetes-preserve-unknown-fields: true
                                            httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            initialDelaySeconds: {type: integer}
                                            periodSeconds: {type: integer}
                                            successThreshold: {type: integer}
                                            tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                            terminationGracePeriodSeconds: {type: integer}
                                            timeoutSeconds: {type: integer}
                                          x-kubernetes-preserve-unknown-fields: true
                                        stdin: {type: boolean}
                                        stdinOnce: {type: boolean}
                                        terminationMessagePath: {type: string}
                                        terminationMessagePolicy: {type: string}
                                        tty: {type: boolean}
                                        volumeDevices:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              devicePath: {type: string}
                                              name: {type: string}
                                            required: [devicePath, name]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [devicePath]
                                        volumeMounts:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              bindMountOptions:
                                                type: array
                                                items: {type: string}
                                              mountPath: {type: string}
                                              mountPropagation: {type: string}
                                              name: {type: string}
                                              readOnly: {type: boolean}
                                              recursiveReadOnly: {type: string}
                                              subPath: {type: string}
                                              subPathExpr: {type: string}
                                            required: [mountPath, name]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [mountPath]
                                        workingDir: {type: string}
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [name]
                                  nodeName: {type: string}
                                  nodeSelector:
                                    type: object
                                    additionalProperties: {type: string}
                                    x-kubernetes-map-type: atomic
                                  os: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  overhead:
                                    type: object
                                    additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                  preemptionPolicy: {type: string}
                                  priority: {type: integer}
                                  priorityClassName: {type: string}
                                  readinessGates:
                                    type: array
                                    items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  resourceClaims:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        name: {type: string}
                                        resourceClaimName: {type: string}
                                        resourceClaimTemplateName: {type: string}
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [name]
                                  resources:
                                    type: object
                                    properties:
                                      claims:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            name: {type: string}
                                            request: {type: string}
                                          required: [name]
                                          x-kubernetes-preserve-unknown-fields: true
                                        x-kubernetes-list-type: map
                                        x-kubernetes-list-map-keys: [name]
                                      limits:
                                        type: object
                                        additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                      requests:
                                        type: object
                                        additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                    x-kubernetes-preserve-unknown-fields: true
                                  restartPolicy: {type: string}
                                  runtimeClassName: {type: string}
                                  schedulerName: {type: string}
                                  schedulingGates:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        name: {type: string}
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [name]
                                  schedulingGroup: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  serviceAccount: {type: string}
                                  serviceAccountName: {type: string}
                                  setHostnameAsFQDN: {type: boolean}
                                  shareProcessNamespace: {type: boolean}
                                  subdomain: {type: string}
                                  terminationGracePeriodSeconds: {type: integer}
                                  tolerations:
                                    type: array
                                    items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  topologySpreadConstraints:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        labelSelector: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        matchLabelKeys:
                                          type: array
                                          items: {type: string}
                                        maxSkew: {type: integer}
                                        minDomains: {type: integer}
                                        nodeAffinityPolicy: {type: string}
                                        nodeTaintsPolicy: {type: string}
                                        topologyKey: {type: string}
                                        whenUnsatisfiable: {type: string}
                                      required: [maxSkew, topologyKey, whenUnsatisfiable]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [topologyKey, whenUnsatisfiable]
                                  volumes:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        awsElasticBlockStore: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        azureDisk:
                                          type: object
                                          properties:
                                            cachingMode: {type: string}
                                            diskName: {type: string}
                                            diskURI: {type: string}
                                            fsType: {type: string, default: ext4}
                                            kind: {type: string}
                                            readOnly: {type: boolean, default: false}
                                          required: [diskName, diskURI]
                                          x-kubernetes-preserve-unknown-fields: true
                                        azureFile: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        cephfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        cinder: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        configMap: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        csi: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        downwardAPI: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        emptyDir: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        ephemeral: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        fc: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        flexVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        flocker: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        gcePersistentDisk: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        gitRepo: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        glusterfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        hostPath: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        image: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        iscsi:
                                          type: object
                                          properties:
                                            chapAuthDiscovery: {type: boolean}
                                            chapAuthSession: {type: boolean}
                                            fsType: {type: string}
                                            initiatorName: {type: string}
                                            iqn: {type: string}
                                            iscsiInterface: {type: string, default: default}
                                            lun: {type: integer}
                                            portals:
                                              type: array
                                              items: {type: string}
                                            readOnly: {type: boolean}
                                            secretRef:
                                              type: object
                                              properties:
                                                name: {type: string, default: ''}
                                              x-kubernetes-preserve-unknown-fields: true
                                            targetPortal: {type: string}
                                          required: [iqn, lun, targetPortal]
                                          x-kubernetes-preserve-unknown-fields: true
                                        name: {type: string}
                                        nfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        persistentVolumeClaim: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        photonPersistentDisk: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        portworxVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        projected: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        quobyte: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        rbd:
                                          type: object
                                          properties:
                                            fsType: {type: string}
                                            image: {type: string}
                                            keyring: {type: string, default: /etc/ceph/keyring}
                                            monitors:
                                              type: array
                                              items: {type: string}
                                            pool: {type: string, default: rbd}
                                            readOnly: {type: boolean}
                                            secretRef:
                                              type: object
                                              properties:
                                                name: {type: string, default: ''}
                                              x-kubernetes-preserve-unknown-fields: true
                                            user: {type: string, default: admin}
                                          required: [image, monitors]
                                          x-kubernetes-preserve-unknown-fields: true
                                        scaleIO:
                                          type: object
                                          properties:
                                            fsType: {type: string, default: xfs}
                                            gateway: {type: string}
                                            protectionDomain: {type: string}
                                            readOnly: {type: boolean}
                                            secretRef:
                                              type: object
                                              properties:
                                                name: {type: string, default: ''}
                                              x-kubernetes-preserve-unknown-fields: true
                                            sslEnabled: {type: boolean}
                                            storageMode: {type: string, default: ThinProvisioned}
                                            storagePool: {type: string}
                                            system: {type: string}
                                            volumeName: {type: string}
                                          required: [gateway, secretRef, system]
                                          x-kubernetes-preserve-unknown-fields: true
                                        secret: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        storageos: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        vsphereVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [name]
                                required: [containers]
                                x-kubernetes-preserve-unknown-fields: true
                            description: The template of the group's Pods. Its first container runs Ray.
                            x-kubernetes-preserve-unknown-fields: true
                          rayStartParams:
                            type: object
                            additionalProperties: {type: string}
                            description: Flags for `ray start`, without their dashes. A shell expands the values.
                          resources:
                            type: object
                            additionalProperties: {type: string}
                            description: What each node offers to Ray's scheduler, in place of figures taken from its limits.
                          labels:
                            type: object
                            additionalProperties: {type: string}
                            description: Labels for both the Ray nodes and their Pods.
                          headService:
                            type: object
                            properties:
                              apiVersion: {type: string}
                              kind: {type: string}
                              metadata:
                                type: object
                                properties:
                                  annotations:
                                    type: object
                                    additionalProperties: {type: string}
                                  creationTimestamp: {type: string}
                                  finalizers:
                                    type: array
                                    items: {type: string}
                                  labels:
                                    type: object
                                    additionalProperties: {type: string}
                                  name: {type: string}
                                  namespace: {type: string}
                              spec:
                                type: object
                                properties:
                                  allocateLoadBalancerNodePorts: {type: boolean}
                                  clusterIP: {type: string}
                                  clusterIPs:
                                    type: array
                                    items: {type: string}
                                  externalIPs:
                                    type: array
                                    items: {type: string}
                                  externalName: {type: string}
                                  externalTrafficPolicy: {type: string}
                                  healthCheckNodePort: {type: integer}
                                  internalTrafficPolicy: {type: string}
                                  ipFamilies:
                                    type: array
                                    items: {type: string}
                                  ipFamilyPolicy: {type: string}
                                  loadBalancerClass: {type: string}
                                  loadBalancerIP: {type: string}
                                  loadBalancerSourceRanges:
                                    type: array
                                    items: {type: string}
                                  ports:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        appProtocol: {type: string}
                                        name: {type: string}
                                        nodePort: {type: integer}
                                        port: {type: integer}
                                        protocol: {type: string, default: TCP}
                                        targetPort: {x-kubernetes-int-or-string: true}
                                      required: [port]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [port, protocol]
                                  publishNotReadyAddresses: {type: boolean}
                                  selector:
                                    type: object
                                    additionalProperties: {type: string}
                                    x-kubernetes-map-type: atomic
                                  sessionAffinity: {type: string}
                                  sessionAffinityConfig: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  trafficDistribution: {type: string}
                                  type: {type: string}
                                x-kubernetes-preserve-unknown-fields: true
                              status: {type: object, x-kubernetes-preserve-unknown-fields: true}
                            description: A Service to build the head Service on. Its selector and namespace are overwritten.
                            x-kubernetes-preserve-unknown-fields: true
                          serviceType: {type: string, description: The head Service's type. Unset means a headless `ClusterIP`.}
                          enableIngress: {type: boolean, description: 'Create an Ingress, or a Route on OpenShift, that leads
                              to the dashboard.'}
                          ingressOptions:
                            type: object
                            properties:
                              host: {type: string, description: The host name to answer for. Unset means any.}
                              path: {type: string, description: The path that leads to the dashboard. Unset means `/`.}
                              pathType:
                                type: string
                                enum: [Exact, Prefix, ImplementationSpecific]
                                description: How the path is matched. Unset means `Prefix`.
                              tls:
                                type: array
                                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                description: The Ingress' certificates.
                            description: The host, path and certificates of that Ingress.
                        required: [template]
                        description: 'The head: one Pod that runs Ray''s control store and dashboard.'
                      workerGroupSpecs:
                        type: array
                        items:
                          type: object
                          properties:
                            template:
                              type: object
                              properties:
                                metadata:
                                  type: object
                                  properties:
                                    annotations:
                                      type: object
                                      additionalProperties: {type: string}
                                    creationTimestamp: {type: string}
                                    finalizers:
                                      type: array
                                      items: {type: string}
                                    labels:
                                      type: object
                                      additionalProperties: {type: string}
                                    name: {type: string}
                                    namespace: {type: string}
                                spec:
                                  type: object
                                  properties:
                                    activeDeadlineSeconds: {type: integer}
                                    affinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    automountServiceAccountToken: {type: boolean}
                                    containers:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          args:
                                            type: array
                                            items: {type: string}
                                          command:
                                            type: array
                                            items: {type: string}
                                          env:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                name: {type: string}
                                                value: {type: string}
                                                valueFrom:
                                                  type: object
                                                  properties:
                                                    configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                    fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                    fileKeyRef:
                                                      type: object
                                                      properties:
                                                        key: {type: string}
                                                        optional: {type: boolean, default: false}
                                                        path: {type: string}
                                                        volumeName: {type: string}
                                                      required: [key, path, volumeName]
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                    secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                  x-kubernetes-preserve-unknown-fields: true
                                              required: [name]
                                              x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys: [name]
                                          envFrom:
                                            type: array
                                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          image: {type: string}
                                          imagePullPolicy: {type: string}
                                          lifecycle: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          livenessProbe:
                                            type: object
                                            properties:
                                              exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              failureThreshold: {type: integer}
                                              grpc:
                                                type: object
                                                properties:
                                                  mode: {type: string}
                                                  port: {type: integer}
                                                  service: {type: string, default: ''}
                                                required: [port]
                                                x-kubernetes-preserve-unknown-fields: true
                                              httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              initialDelaySeconds: {type: integer}
                                              periodSeconds: {type: integer}
                                              successThreshold: {type: integer}
                                              tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              terminationGracePeriodSeconds: {type: integer}
                                              timeoutSeconds: {type: integer}
                                            x-kubernetes-preserve-unknown-fields: true
                                          name: {type: string}
                                          ports:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                containerPort: {type: integer}
                                                hostIP: {type: string}
                                                hostPort: {type: integer}
                                                name: {type: string}
                                                protocol: {type: string, default: TCP}
                                              required: [containerPort]
                                              x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys: [containerPort, protocol]
                                          readinessProbe:
                                            type: object
                                            properties:
                                              exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              failureThreshold: {type: integer}
                                              grpc:
                                                type: object
                                                properties:
                                                  mode: {type: string}
                                                  port: {type: integer}
                                                  service: {type: string, default: ''}
                                                required: [port]
                                                x-kubernetes-preserve-unknown-fields: true
                                              httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              initialDelaySeconds: {type: integer}
                                              periodSeconds: {type: integer}
                                              successThreshold: {type: integer}
                                              tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              terminationGracePeriodSeconds: {type: integer}
                                              timeoutSeconds: {type: integer}
                                            x-kubernetes-preserve-unknown-fields: true
                                          resizePolicy:
                                            type: array
                                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          resources:
                                            type: object
                                            properties:
                                              claims:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    name: {type: string}
                                                    request: {type: string}
                                                  required: [name]
                                                  x-kubernetes-preserve-unknown-fields: true
                                                x-kubernetes-list-type: map
                                                x-kubernetes-list-map-keys: [name]
                                              limits:
                                                type: object
                                                additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                              requests:
                                                type: object
                                                additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                            x-kubernetes-preserve-unknown-fields: true
                                          restartPolicy: {type: string}
                                          restartPolicyRules:
                                            type: array
                                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          startupProbe:
                                            type: object
                                            properties:
                                              exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              failureThreshold: {type: integer}
                                              grpc:
                                                type: object
                                                properties:
                                                  mode: {type: string}
                                                  port: {type: integer}
                                                  service: {type: string, default: ''}
                                                required: [port]
                                                x-kubernetes-preserve-unknown-fields: true
                                              httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              initialDelaySeconds: {type: integer}
                                              periodSeconds: {type: integer}
                                              successThreshold: {type: integer}
                                              tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              terminationGracePeriodSeconds: {type: integer}
                                              timeoutSeconds: {type: integer}
                                            x-kubernetes-preserve-unknown-fields: true
                                          stdin: {type: boolean}
                                          stdinOnce: {type: boolean}
                                          terminationMessagePath: {type: string}
                                          terminationMessagePolicy: {type: string}
                                          tty: {type: boolean}
                                          volumeDevices:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                devicePath: {type: string}
                                                name: {type: string}
                                              required: [devicePath, name]
                                              x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys: [devicePath]
                                          volumeMounts:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                bindMountOptions:
                                                  type: array
                                                  items: {type: string}
                                                mountPath: {type: string}
                                                mountPropagation: {type: string}
                                                name: {type: string}
                                                readOnly: {type: boolean}
                                                recursiveReadOnly: {type: string}
                                                subPath: {type: string}
                                                subPathExpr: {type: string}
                                              required: [mountPath, name]
                                              x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys: [mountPath]
                                          workingDir: {type: string}
                                        required: [name]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [name]
                                    dnsConfig: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    dnsPolicy: {type: string}
                                    enableServiceLinks: {type: boolean}
                                    ephemeralContainers:
                                      type: array
                                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    evictionResponders:
                                      type: array
                                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    hostAliases:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          hostnames:
                                            type: array
                                            items: {type: string}
                                          ip: {type: string}
                                        required: [ip]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [ip]
                                    hostIPC: {type: boolean}
                                    hostNetwork: {type: boolean}
                                    hostPID: {type: boolean}
                                    hostUsers: {type: boolean}
                                    hostname: {type: string}
                                    hostnameOverride: {type: string}
                                    imagePullSecrets:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name: {type: string, default: ''}
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [name]
                                    initContainers:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          args:
                                            type: array
                                            items: {type: string}
                                          command:
                                            type: array
                                            items: {type: string}
                                          env:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                name: {type: string}
                                                value: {type: string}
                                                valueFrom:
                                                  type: object
                                                  properties:
                                                    configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                    fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                    fileKeyRef:
                                                      type: object
                                                      properties:
                                                        key: {type: string}
                                                        optional: {type: boolean, default: false}
                                                        path: {type: string}
                                                        volumeName: {type: string}
                                                      required: [key, path, volumeName]
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                    secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                                  x-kubernetes-preserve-unknown-fields: true
                                              required: [name]
                                              x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys: [name]
                                          envFrom:
                                            type: array
                                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          image: {type: string}
                                          imagePullPolicy: {type: string}
                                          lifecycle: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          livenessProbe:
                                            type: object
                                            properties:
                                              exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              failureThreshold: {type: integer}
                                              grpc:
                                                type: object
                                                properties:
                                                  mode: {type: string}
                                                  port: {type: integer}
                                                  service: {type: string, default: ''}
                                                required: [port]
                                                x-kubernetes-preserve-unknown-fields: true
                                              httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              initialDelaySeconds: {type: integer}
                                              periodSeconds: {type: integer}
                                              successThreshold: {type: integer}
                                              tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              terminationGracePeriodSeconds: {type: integer}
                                              timeoutSeconds: {type: integer}
                                            x-kubernetes-preserve-unknown-fields: true
                                          name: {type: string}
                                          ports:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                containerPort: {type: integer}
                                                hostIP: {type: string}
                                                hostPort: {type: integer}
                                                name: {type: string}
                                                protocol: {type: string, default: TCP}
                                              required: [containerPort]
                                              x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys: [containerPort, protocol]
                                          readinessProbe:
                                            type: object
                                            properties:
                                              exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              failureThreshold: {type: integer}
                                              grpc:
                                                type: object
                                                properties:
                                                  mode: {type: string}
                                                  port: {type: integer}
                                                  service: {type: string, default: ''}
                                                required: [port]
                                                x-kubernetes-preserve-unknown-fields: true
                                              httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              initialDelaySeconds: {type: integer}
                                              periodSeconds: {type: integer}
                                              successThreshold: {type: integer}
                                              tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              terminationGracePeriodSeconds: {type: integer}
                                              timeoutSeconds: {type: integer}
                                            x-kubernetes-preserve-unknown-fields: true
                                          resizePolicy:
                                            type: array
                                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          resources:
                                            type: object
                                            properties:
                                              claims:
                                                type: array
                                                items:
                                                  type: object
                                                  properties:
                                                    name: {type: string}
                                                    request: {type: string}
                                                  required: [name]
                                                  x-kubernetes-preserve-unknown-fields: true
                                                x-kubernetes-list-type: map
                                                x-kubernetes-list-map-keys: [name]
                                              limits:
                                                type: object
                                                additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                              requests:
                                                type: object
                                                additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                            x-kubernetes-preserve-unknown-fields: true
                                          restartPolicy: {type: string}
                                          restartPolicyRules:
                                            type: array
                                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          startupProbe:
                                            type: object
                                            properties:
                                              exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              failureThreshold: {type: integer}
                                              grpc:
                                                type: object
                                                properties:
                                                  mode: {type: string}
                                                  port: {type: integer}
                                                  service: {type: string, default: ''}
                                                required: [port]
                                                x-kubernetes-preserve-unknown-fields: true
                                              httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              initialDelaySeconds: {type: integer}
                                              periodSeconds: {type: integer}
                                              successThreshold: {type: integer}
                                              tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                              terminationGracePeriodSeconds: {type: integer}
                                              timeoutSeconds: {type: integer}
                                            x-kubernetes-preserve-unknown-fields: true
                                          stdin: {type: boolean}
                                          stdinOnce: {type: boolean}
                                          terminationMessagePath: {type: string}
                                          terminationMessagePolicy: {type: string}
                                          tty: {type: boolean}
                                          volumeDevices:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                devicePath: {type: string}
                                                name: {type: string}
                                              required: [devicePath, name]
                                              x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys: [devicePath]
                                          volumeMounts:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                bindMountOptions:
                                                  type: array
                                                  items: {type: string}
                                                mountPath: {type: string}
                                                mountPropagation: {type: string}
                                                name: {type: string}
                                                readOnly: {type: boolean}
                                                recursiveReadOnly: {type: string}
                                                subPath: {type: string}
                                                subPathExpr: {type: string}
                                              required: [mountPath, name]
                                              x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-list-type: map
                                            x-kubernetes-list-map-keys: [mountPath]
                                          workingDir: {type: string}
                                        required: [name]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [name]
                                    nodeName: {type: string}
                                    nodeSelector:
                                      type: object
                                      additionalProperties: {type: string}
                                      x-kubernetes-map-type: atomic
                                    os: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    overhead:
                                      type: object
                                      additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                    preemptionPolicy: {type: string}
                                    priority: {type: integer}
                                    priorityClassName: {type: string}
                                    readinessGates:
                                      type: array
                                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    resourceClaims:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name: {type: string}
                                          resourceClaimName: {type: string}
                                          resourceClaimTemplateName: {type: string}
                                        required: [name]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [name]
                                    resources:
                                      type: object
                                      properties:
                                        claims:
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name: {type: string}
                                              request: {type: string}
                                            required: [name]
                                            x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys: [name]
                                        limits:
                                          type: object
                                          additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                        requests:
                                          type: object
                                          additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                      x-kubernetes-preserve-unknown-fields: true
                                    restartPolicy: {type: string}
                                    runtimeClassName: {type: string}
                                    schedulerName: {type: string}
                                    schedulingGates:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name: {type: string}
                                        required: [name]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [name]
                                    schedulingGroup: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    serviceAccount: {type: string}
                                    serviceAccountName: {type: string}
                                    setHostnameAsFQDN: {type: boolean}
                                    shareProcessNamespace: {type: boolean}
                                    subdomain: {type: string}
                                    terminationGracePeriodSeconds: {type: integer}
                                    tolerations:
                                      type: array
                                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    topologySpreadConstraints:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          labelSelector: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          matchLabelKeys:
                                            type: array
                                            items: {type: string}
                                          maxSkew: {type: integer}
                                          minDomains: {type: integer}
                                          nodeAffinityPolicy: {type: string}
                                          nodeTaintsPolicy: {type: string}
                                          topologyKey: {type: string}
                                          whenUnsatisfiable: {type: string}
                                        required: [maxSkew, topologyKey, whenUnsatisfiable]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [topologyKey, whenUnsatisfiable]
                                    volumes:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          awsElasticBlockStore: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          azureDisk:
                                            type: object
                                            properties:
                                              cachingMode: {type: string}
                                              diskName: {type: string}
                                              diskURI: {type: string}
                                              fsType: {type: string, default: ext4}
                                              kind: {type: string}
                                              readOnly: {type: boolean, default: false}
                                            required: [diskName, diskURI]
                                            x-kubernetes-preserve-unknown-fields: true
                                          azureFile: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          cephfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          cinder: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          configMap: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          csi: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          downwardAPI: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          emptyDir: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          ephemeral: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          fc: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          flexVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          flocker: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          gcePersistentDisk: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          gitRepo: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          glusterfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          hostPath: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          image: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          iscsi:
                                            type: object
                                            properties:
                                              chapAuthDiscovery: {type: boolean}
                                              chapAuthSession: {type: boolean}
                                              fsType: {type: string}
                                              initiatorName: {type: string}
                                              iqn: {type: string}
                                              iscsiInterface: {type: string, default: default}
                                              lun: {type: integer}
                                              portals:
                                                type: array
                                                items: {type: string}
                                              readOnly: {type: boolean}
                                              secretRef:
                                                type: object
                                                properties:
                                                  name: {type: string, default: ''}
                                                x-kubernetes-preserve-unknown-fields: true
                                              targetPortal: {type: string}
                                            required: [iqn, lun, targetPortal]
                                            x-kubernetes-preserve-unknown-fields: true
                                          name: {type: string}
                                          nfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          persistentVolumeClaim: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          photonPersistentDisk: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          portworxVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          projected: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          quobyte: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          rbd:
                                            type: object
                                            properties:
                                              fsType: {type: string}
                                              image: {type: string}
                                              keyring: {type: string, default: /etc/ceph/keyring}
                                              monitors:
                                                type: array
                                                items: {type: string}
                                              pool: {type: string, default: rbd}
                                              readOnly: {type: boolean}
                                              secretRef:
                                                type: object
                                                properties:
                                                  name: {type: string, default: ''}
                                                x-kubernetes-preserve-unknown-fields: true
                                              user: {type: string, default: admin}
                                            required: [image, monitors]
                                            x-kubernetes-preserve-unknown-fields: true
                                          scaleIO:
                                            type: object
                                            properties:
                                              fsType: {type: string, default: xfs}
                                              gateway: {type: string}
                                              protectionDomain: {type: string}
                                              readOnly: {type: boolean}
                                              secretRef:
                                                type: object
                                                properties:
                                                  name: {type: string, default: ''}
                                                x-kubernetes-preserve-unknown-fields: true
                                              sslEnabled: {type: boolean}
                                              storageMode: {type: string, default: ThinProvisioned}
                                              storagePool: {type: string}
                                              system: {type: string}
                                              volumeName: {type: string}
                                            required: [gateway, secretRef, system]
                                            x-kubernetes-preserve-unknown-fields: true
                                          secret: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          storageos: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          vsphereVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        required: [name]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [name]
                                  required: [containers]
                                  x-kubernetes-preserve-unknown-fields: true
                              description: The template of the group's Pods. Its first container runs Ray.
                              x-kubernetes-preserve-unknown-fields: true
                            rayStartParams:
                              type: object
                              additionalProperties: {type: string}
                              description: Flags for `ray start`, without their dashes. A shell expands the values.
                            resources:
                              type: object
                              additionalProperties: {type: string}
                              description: What each node offers to Ray's scheduler, in place of figures taken from its limits.
                            labels:
                              type: object
                              additionalProperties: {type: string}
                              description: Labels for both the Ray nodes and their Pods.
                            groupName: {type: string, description: 'The group''s name, unique in the cluster.'}
                            replicas: {type: integer, format: int32, description: How many replicas are wanted. It is held
                                between `minReplicas` and `maxReplicas`., default: 0}
                            minReplicas: {type: integer, format: int32, description: The fewest replicas., default: 0}
                            maxReplicas: {type: integer, format: int32, description: The most replicas., default: 2147483647}
                            numOfHosts: {type: integer, format: int32, description: 'Pods in each replica, as for a TPU slice.
                                They are created and deleted together.', default: 1}
                            suspend: {type: boolean, description: 'Delete this group''s Pods, and create none until it is
                                unset.'}
                            idleTimeoutSeconds: {type: integer, format: int32, description: How long a worker of this group
                                may idle before autoscaler v2 removes it.}
                            priority: {type: integer, format: int32, description: 'Among groups that fit equally well, autoscaler
                                v2 grows the one with the highest.', default: 0}
                            scaleStrategy:
                              type: object
                              properties:
                                workersToDelete:
                                  type: array
                                  items: {type: string}
                                  description: Names of this group's Pods to delete. They are replaced unless `replicas` is
                                    lowered too.
                              description: Which workers go. Ray's autoscaler writes this.
                          required: [template, groupName]
                        description: Groups of like workers.
                      rayVersion: {type: string, description: The version of Ray in the images.}
                      suspend: {type: boolean, description: 'Delete every Pod, and create none until it is unset. The other
                          objects stay.'}
                      managedBy:
                        type: string
                        x-kubernetes-validations:
                        - {rule: self == oldSelf, message: the managedBy field is immutable}
                        - {rule: 'self in [''ray.io/kuberay-operator'', ''kueue.x-k8s.io/multikueue'']', message: the managedBy
                            field value must be either 'ray.io/kuberay-operator' or 'kueue.x-k8s.io/multikueue'}
                        description: The controller in charge. This operator acts only if it is unset or `ray.io/kuberay-operator`.
                          Cannot be changed.
                      upgradeStrategy:
                        type: object
                        properties:
                          type:
                            type: string
                            enum: [Recreate, None]
                            description: '`Recreate` replaces every Pod when the spec changes. With `None`, the default, an
                              edit reaches only the Pods created after it.'
                        description: What an edit does to running Pods.
                      authOptions:
                        type: object
                        properties:
                          enableK8sTokenAuth: {type: boolean, description: 'Have Ray check Kubernetes service account tokens,
                              in place of one shared token.'}
                          secretName: {type: string, description: 'A Secret of yours with the token under `auth_token`. Without
                              it, one is generated.'}
                          mode:
                            type: string
                            enum: [disabled, token]
                            description: Whether Ray asks for a token. Unset means `token`.
                        description: Token authentication. Unset, the cluster is given a token and Ray's own default decides.
                      enableInTreeAutoscaling: {type: boolean, description: Run Ray's autoscaler beside the head. It then
                          sets each group's `replicas`.}
                      autoscalerOptions:
                        type: object
                        properties:
                          resources:
                            type: object
                            properties:
                              claims:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name: {type: string}
                                    request: {type: string}
                                  required: [name]
                                  x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys: [name]
                              limits:
                                type: object
                                additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                              requests:
                                type: object
                                additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                            description: The autoscaler container's requests and limits, in place of 500m CPU and 512Mi.
                            x-kubernetes-preserve-unknown-fields: true
                          image: {type: string, description: The autoscaler's image. Unset means the head's.}
                          imagePullPolicy: {type: string, description: When to pull that image. Unset means `IfNotPresent`.}
                          securityContext: {type: object, description: The autoscaler container's security context., x-kubernetes-preserve-unknown-fields: true}
                          idleTimeoutSeconds: {type: integer, format: int32, description: How long a worker may idle before
                              it is removed. Unset means 60.}
                          upscalingMode:
                            type: string
                            enum: [Default, Aggressive, Conservative]
                            description: '`Conservative` keeps the pending workers to the number running. The others set no
                              limit.'
                          version:
                            type: string
                            enum: [v1, v2]
                            description: Which of Ray's autoscalers runs. Unset leaves the choice to Ray.
                          env:
                            type: array
                            items:
                              type: object
                              properties:
                                name: {type: string}
                                value: {type: string}
                                valueFrom:
                                  type: object
                                  properties:
                                    configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    fileKeyRef:
                                      type: object
                                      properties:
                                        key: {type: string}
                                        optional: {type: boolean, default: false}
                                        path: {type: string}
                                        volumeName: {type: string}
                                      required: [key, path, volumeName]
                                      x-kubernetes-preserve-unknown-fields: true
                                    resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  x-kubernetes-preserve-unknown-fields: true
                              required: [name]
                              x-kubernetes-preserve-unknown-fields: true
                            description: More environment variables for the autoscaler.
                          envFrom:
                            type: array
                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                            description: ConfigMaps and Secrets to take more variables from.
                          volumeMounts:
                            type: array
                            items:
                              type: object
                              properties:
                                bindMountOptions:
                                  type: array
                                  items: {type: string}
                                mountPath: {type: string}
                                mountPropagation: {type: string}
                                name: {type: string}
                                readOnly: {type: boolean}
                                recursiveReadOnly: {type: string}
                                subPath: {type: string}
                                subPathExpr: {type: string}
                              required: [mountPath, name]
                              x-kubernetes-preserve-unknown-fields: true
                            description: Volumes of the head Pod to mount in the autoscaler.
                          command:
                            type: array
                            items: {type: string}
                            description: Replaces the autoscaler container's command.
                          args:
                            type: array
                            items: {type: string}
                            description: Replaces the autoscaler container's arguments.
                        description: The autoscaler's settings and container.
                      idleTerminationOptions:
                        type: object
                        properties:
                          timeoutSeconds: {type: integer, format: int32, description: How long the cluster may be without
                              a driver.}
                          policy:
                            type: string
                            enum: [Suspend, Delete]
                            description: What then happens to the cluster. Unset means `Suspend`.
                        description: Have autoscaler v2 suspend or delete the cluster once no driver uses it.
                      idleSuspend: {type: boolean, description: Set by the autoscaler to suspend an idle cluster. Unset it
                          to resume.}
                      headServiceAnnotations:
                        type: object
                        additionalProperties: {type: string}
                        description: Annotations for the head Service.
                      gcsFaultToleranceOptions:
                        type: object
                        properties:
                          backend:
                            type: string
                            enum: [redis, rocksdb]
                            x-kubernetes-validations:
                            - {rule: self == oldSelf, message: gcsFaultToleranceOptions.backend is immutable}
                            description: Where the state is kept. Unset means `redis`. Cannot be changed.
                          redisUsername:
                            type: object
                            properties:
                              valueFrom:
                                type: object
                                properties:
                                  configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  fileKeyRef:
                                    type: object
                                    properties:
                                      key: {type: string}
                                      optional: {type: boolean, default: false}
                                      path: {type: string}
                                      volumeName: {type: string}
                                    required: [key, path, volumeName]
                                    x-kubernetes-preserve-unknown-fields: true
                                  resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                description: Where to read it from, usually a `secretKeyRef`.
                                x-kubernetes-preserve-unknown-fields: true
                              value: {type: string, description: The text itself. Anyone who may read this object can see
                                  it.}
                            description: The user to log in to Redis as.
                          redisPassword:
                            type: object
                            properties:
                              valueFrom:
                                type: object
                                properties:
                                  configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  fileKeyRef:
                                    type: object
                                    properties:
                                      key: {type: string}
                                      optional: {type: boolean, default: false}
                                      path: {type: string}
                                      volumeName: {type: string}
                                    required: [key, path, volumeName]
                                    x-kubernetes-preserve-unknown-fields: true
                                  resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                description: Where to read it from, usually a `secretKeyRef`.
                                x-kubernetes-preserve-unknown-fields: true
                              value: {type: string, description: The text itself. Anyone who may read this object can see
                                  it.}
                            description: That user's password.
                          externalStorageNamespace: {type: string, description: Sets this cluster's keys apart in Redis. Unset
                              means the cluster's UID.}
                          redisAddress: {type: string, description: 'Redis'' `host:port`. Put `rediss://` in front for TLS.'}
                          storage:
                            type: object
                            properties:
                              claimName: {type: string, description: 'A PersistentVolumeClaim of yours. Without it, one is
                                  created.'}
                              size: {description: The size of the created claim. Unset means 1Gi., x-kubernetes-int-or-string: true,
                                pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9.]+)?$'}
                              storageClassName: {type: string, description: The storage class of the created claim.}
                              accessModes:
                                type: array
                                items: {type: string}
                                description: The access modes of the created claim. Unset means `ReadWriteOnce`.
                              subPath: {type: string, description: The folder within the volume that holds the database.}
                              deletionPolicy:
                                type: string
                                enum: [DeleteWithCluster, Retain]
                                description: Whether the created claim outlives the cluster. Unset means `DeleteWithCluster`.
                            description: The volume for `rocksdb`.
                        description: Keep the control store's state outside the head, so that the cluster survives its loss.
                      historyServerOptions:
                        type: object
                        properties:
                          collectorOptions:
                            type: object
                            properties:
                              image: {type: string, description: The collector's image. It must be given.}
                              imagePullPolicy: {type: string, description: When to pull that image. Unset means `IfNotPresent`.}
                              resources:
                                type: object
                                properties:
                                  claims:
                                    type: array
                                    items:
                                      type: object
                                      properties:
                                        name: {type: string}
                                        request: {type: string}
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-list-type: map
                                    x-kubernetes-list-map-keys: [name]
                                  limits:
                                    type: object
                                    additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                  requests:
                                    type: object
                                    additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                description: The collector container's requests and limits.
                                x-kubernetes-preserve-unknown-fields: true
                              env:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name: {type: string}
                                    value: {type: string}
                                    valueFrom:
                                      type: object
                                      properties:
                                        configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        fileKeyRef:
                                          type: object
                                          properties:
                                            key: {type: string}
                                            optional: {type: boolean, default: false}
                                            path: {type: string}
                                            volumeName: {type: string}
                                          required: [key, path, volumeName]
                                          x-kubernetes-preserve-unknown-fields: true
                                        resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                      x-kubernetes-preserve-unknown-fields: true
                                  required: [name]
                                  x-kubernetes-preserve-unknown-fields: true
                                description: 'The collector''s settings: `STORAGE_BACKEND`, and what that backend needs.'
                            description: The container that uploads each Pod's logs and events.
                        description: Upload logs and events for Ray's history server.
                      networkPolicy:
                        type: object
                        properties:
                          mode:
                            type: string
                            enum: [DenyAll, DenyAllIngress, DenyAllEgress]
                            description: The directions in which traffic is refused unless a rule allows it.
                            default: DenyAll
                          head:
                            type: object
                            properties:
                              ingressRules:
                                type: array
                                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                description: Incoming traffic to allow, besides that from the cluster's own Pods.
                              egressRules:
                                type: array
                                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                description: Outgoing traffic to allow, besides that to the cluster's own Pods.
                            description: Rules for the head.
                          worker:
                            type: object
                            properties:
                              ingressRules:
                                type: array
                                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                description: Incoming traffic to allow, besides that from the cluster's own Pods.
                              egressRules:
                                type: array
                                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                description: Outgoing traffic to allow, besides that to the cluster's own Pods.
                            description: Rules for every worker group that has none of its own.
                          workerGroups:
                            type: array
                            items:
                              type: object
                              properties:
                                ingressRules:
                                  type: array
                                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  description: Incoming traffic to allow, besides that from the cluster's own Pods.
                                egressRules:
                                  type: array
                                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                  description: Outgoing traffic to allow, besides that to the cluster's own Pods.
                                groupName: {type: string, description: The worker group that these rules are for.}
                              required: [groupName]
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [groupName]
                            description: Rules for single groups, each in place of `worker`.
                        description: Fence the cluster's Pods in with NetworkPolicies.
                      tlsOptions:
                        type: object
                        properties:
                          enabled: {type: boolean, description: Turns mutual TLS on. Needs cert-manager.}
                        description: Mutual TLS between Ray's processes.
                    required: [headGroupSpec]
                    description: The cluster to create for the job.
                  clusterSelector:
                    type: object
                    additionalProperties: {type: string}
                    description: Run on the existing RayCluster named under `ray.io/cluster`, and create none.
                  submitterPodTemplate:
                    type: object
                    properties:
                      metadata:
                        type: object
                        properties:
                          annotations:
                            type: object
                            additionalProperties: {type: string}
                          creationTimestamp: {type: string}
                          finalizers:
                            type: array
                            items: {type: string}
                          labels:
                            type: object
                            additionalProperties: {type: string}
                          name: {type: string}
                          namespace: {type: string}
                      spec:
                        type: object
                        properties:
                          activeDeadlineSeconds: {type: integer}
                          affinity: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          automountServiceAccountToken: {type: boolean}
                          containers:
                            type: array
                            items:
                              type: object
                              properties:
                                args:
                                  type: array
                                  items: {type: string}
                                command:
                                  type: array
                                  items: {type: string}
                                env:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name: {type: string}
                                      value: {type: string}
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          fileKeyRef:
                                            type: object
                                            properties:
                                              key: {type: string}
                                              optional: {type: boolean, default: false}
                                              path: {type: string}
                                              volumeName: {type: string}
                                            required: [key, path, volumeName]
                                            x-kubernetes-preserve-unknown-fields: true
                                          resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        x-kubernetes-preserve-unknown-fields: true
                                    required: [name]
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [name]
                                envFrom:
                                  type: array
                                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                image: {type: string}
                                imagePullPolicy: {type: string}
                                lifecycle: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                livenessProbe:
                                  type: object
                                  properties:
                                    exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    failureThreshold: {type: integer}
                                    grpc:
                                      type: object
                                      properties:
                                        mode: {type: string}
                                        port: {type: integer}
                                        service: {type: string, default: ''}
                                      required: [port]
                                      x-kubernetes-preserve-unknown-fields: true
                                    httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    initialDelaySeconds: {type: integer}
                                    periodSeconds: {type: integer}
                                    successThreshold: {type: integer}
                                    tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    terminationGracePeriodSeconds: {type: integer}
                                    timeoutSeconds: {type: integer}
                                  x-kubernetes-preserve-unknown-fields: true
                                name: {type: string}
                                ports:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      containerPort: {type: integer}
                                      hostIP: {type: string}
                                      hostPort: {type: integer}
                                      name: {type: string}
                                      protocol: {type: string, default: TCP}
                                    required: [containerPort]
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [containerPort, protocol]
                                readinessProbe:
                                  type: object
                                  properties:
                                    exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    failureThreshold: {type: integer}
                                    grpc:
                                      type: object
                                      properties:
                                        mode: {type: string}
                                        port: {type: integer}
                                        service: {type: string, default: ''}
                                      required: [port]
                                      x-kubernetes-preserve-unknown-fields: true
                                    httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    initialDelaySeconds: {type: integer}
                                    periodSeconds: {type: integer}
                                    successThreshold: {type: integer}
                                    tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    terminationGracePeriodSeconds: {type: integer}
                                    timeoutSeconds: {type: integer}
                                  x-kubernetes-preserve-unknown-fields: true
                                resizePolicy:
                                  type: array
                                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                resources:
                                  type: object
                                  properties:
                                    claims:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name: {type: string}
                                          request: {type: string}
                                        required: [name]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [name]
                                    limits:
                                      type: object
                                      additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                    requests:
                                      type: object
                                      additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                  x-kubernetes-preserve-unknown-fields: true
                                restartPolicy: {type: string}
                                restartPolicyRules:
                                  type: array
                                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                startupProbe:
                                  type: object
                                  properties:
                                    exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    failureThreshold: {type: integer}
                                    grpc:
                                      type: object
                                      properties:
                                        mode: {type: string}
                                        port: {type: integer}
                                        service: {type: string, default: ''}
                                      required: [port]
                                      x-kubernetes-preserve-unknown-fields: true
                                    httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    initialDelaySeconds: {type: integer}
                                    periodSeconds: {type: integer}
                                    successThreshold: {type: integer}
                                    tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    terminationGracePeriodSeconds: {type: integer}
                                    timeoutSeconds: {type: integer}
                                  x-kubernetes-preserve-unknown-fields: true
                                stdin: {type: boolean}
                                stdinOnce: {type: boolean}
                                terminationMessagePath: {type: string}
                                terminationMessagePolicy: {type: string}
                                tty: {type: boolean}
                                volumeDevices:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      devicePath: {type: string}
                                      name: {type: string}
                                    required: [devicePath, name]
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [devicePath]
                                volumeMounts:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      bindMountOptions:
                                        type: array
                                        items: {type: string}
                                      mountPath: {type: string}
                                      mountPropagation: {type: string}
                                      name: {type: string}
                                      readOnly: {type: boolean}
                                      recursiveReadOnly: {type: string}
                                      subPath: {type: string}
                                      subPathExpr: {type: string}
                                    required: [mountPath, name]
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [mountPath]
                                workingDir: {type: string}
                              required: [name]
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [name]
                          dnsConfig: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          dnsPolicy: {type: string}
                          enableServiceLinks: {type: boolean}
                          ephemeralContainers:
                            type: array
                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          evictionResponders:
                            type: array
                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          hostAliases:
                            type: array
                            items:
                              type: object
                              properties:
                                hostnames:
                                  type: array
                                  items: {type: string}
                                ip: {type: string}
                              required: [ip]
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [ip]
                          hostIPC: {type: boolean}
                          hostNetwork: {type: boolean}
                          hostPID: {type: boolean}
                          hostUsers: {type: boolean}
                          hostname: {type: string}
                          hostnameOverride: {type: string}
                          imagePullSecrets:
                            type: array
                            items:
                              type: object
                              properties:
                                name: {type: string, default: ''}
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [name]
                          initContainers:
                            type: array
                            items:
                              type: object
                              properties:
                                args:
                                  type: array
                                  items: {type: string}
                                command:
                                  type: array
                                  items: {type: string}
                                env:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name: {type: string}
                                      value: {type: string}
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          fieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          fileKeyRef:
                                            type: object
                                            properties:
                                              key: {type: string}
                                              optional: {type: boolean, default: false}
                                              path: {type: string}
                                              volumeName: {type: string}
                                            required: [key, path, volumeName]
                                            x-kubernetes-preserve-unknown-fields: true
                                          resourceFieldRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                          secretKeyRef: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                        x-kubernetes-preserve-unknown-fields: true
                                    required: [name]
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [name]
                                envFrom:
                                  type: array
                                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                image: {type: string}
                                imagePullPolicy: {type: string}
                                lifecycle: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                livenessProbe:
                                  type: object
                                  properties:
                                    exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    failureThreshold: {type: integer}
                                    grpc:
                                      type: object
                                      properties:
                                        mode: {type: string}
                                        port: {type: integer}
                                        service: {type: string, default: ''}
                                      required: [port]
                                      x-kubernetes-preserve-unknown-fields: true
                                    httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    initialDelaySeconds: {type: integer}
                                    periodSeconds: {type: integer}
                                    successThreshold: {type: integer}
                                    tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    terminationGracePeriodSeconds: {type: integer}
                                    timeoutSeconds: {type: integer}
                                  x-kubernetes-preserve-unknown-fields: true
                                name: {type: string}
                                ports:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      containerPort: {type: integer}
                                      hostIP: {type: string}
                                      hostPort: {type: integer}
                                      name: {type: string}
                                      protocol: {type: string, default: TCP}
                                    required: [containerPort]
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [containerPort, protocol]
                                readinessProbe:
                                  type: object
                                  properties:
                                    exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    failureThreshold: {type: integer}
                                    grpc:
                                      type: object
                                      properties:
                                        mode: {type: string}
                                        port: {type: integer}
                                        service: {type: string, default: ''}
                                      required: [port]
                                      x-kubernetes-preserve-unknown-fields: true
                                    httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    initialDelaySeconds: {type: integer}
                                    periodSeconds: {type: integer}
                                    successThreshold: {type: integer}
                                    tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    terminationGracePeriodSeconds: {type: integer}
                                    timeoutSeconds: {type: integer}
                                  x-kubernetes-preserve-unknown-fields: true
                                resizePolicy:
                                  type: array
                                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                resources:
                                  type: object
                                  properties:
                                    claims:
                                      type: array
                                      items:
                                        type: object
                                        properties:
                                          name: {type: string}
                                          request: {type: string}
                                        required: [name]
                                        x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-list-type: map
                                      x-kubernetes-list-map-keys: [name]
                                    limits:
                                      type: object
                                      additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                    requests:
                                      type: object
                                      additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                                  x-kubernetes-preserve-unknown-fields: true
                                restartPolicy: {type: string}
                                restartPolicyRules:
                                  type: array
                                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                startupProbe:
                                  type: object
                                  properties:
                                    exec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    failureThreshold: {type: integer}
                                    grpc:
                                      type: object
                                      properties:
                                        mode: {type: string}
                                        port: {type: integer}
                                        service: {type: string, default: ''}
                                      required: [port]
                                      x-kubernetes-preserve-unknown-fields: true
                                    httpGet: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    initialDelaySeconds: {type: integer}
                                    periodSeconds: {type: integer}
                                    successThreshold: {type: integer}
                                    tcpSocket: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                    terminationGracePeriodSeconds: {type: integer}
                                    timeoutSeconds: {type: integer}
                                  x-kubernetes-preserve-unknown-fields: true
                                stdin: {type: boolean}
                                stdinOnce: {type: boolean}
                                terminationMessagePath: {type: string}
                                terminationMessagePolicy: {type: string}
                                tty: {type: boolean}
                                volumeDevices:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      devicePath: {type: string}
                                      name: {type: string}
                                    required: [devicePath, name]
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [devicePath]
                                volumeMounts:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      bindMountOptions:
                                        type: array
                                        items: {type: string}
                                      mountPath: {type: string}
                                      mountPropagation: {type: string}
                                      name: {type: string}
                                      readOnly: {type: boolean}
                                      recursiveReadOnly: {type: string}
                                      subPath: {type: string}
                                      subPathExpr: {type: string}
                                    required: [mountPath, name]
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [mountPath]
                                workingDir: {type: string}
                              required: [name]
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [name]
                          nodeName: {type: string}
                          nodeSelector:
                            type: object
                            additionalProperties: {type: string}
                            x-kubernetes-map-type: atomic
                          os: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          overhead:
                            type: object
                            additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                          preemptionPolicy: {type: string}
                          priority: {type: integer}
                          priorityClassName: {type: string}
                          readinessGates:
                            type: array
                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          resourceClaims:
                            type: array
                            items:
                              type: object
                              properties:
                                name: {type: string}
                                resourceClaimName: {type: string}
                                resourceClaimTemplateName: {type: string}
                              required: [name]
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [name]
                          resources:
                            type: object
                            properties:
                              claims:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name: {type: string}
                                    request: {type: string}
                                  required: [name]
                                  x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys: [name]
                              limits:
                                type: object
                                additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                              requests:
                                type: object
                                additionalProperties: {x-kubernetes-preserve-unknown-fields: true}
                            x-kubernetes-preserve-unknown-fields: true
                          restartPolicy: {type: string}
                          runtimeClassName: {type: string}
                          schedulerName: {type: string}
                          schedulingGates:
                            type: array
                            items:
                              type: object
                              properties:
                                name: {type: string}
                              required: [name]
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [name]
                          schedulingGroup: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          securityContext: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          serviceAccount: {type: string}
                          serviceAccountName: {type: string}
                          setHostnameAsFQDN: {type: boolean}
                          shareProcessNamespace: {type: boolean}
                          subdomain: {type: string}
                          terminationGracePeriodSeconds: {type: integer}
                          tolerations:
                            type: array
                            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                          topologySpreadConstraints:
                            type: array
                            items:
                              type: object
                              properties:
                                labelSelector: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                matchLabelKeys:
                                  type: array
                                  items: {type: string}
                                maxSkew: {type: integer}
                                minDomains: {type: integer}
                                nodeAffinityPolicy: {type: string}
                                nodeTaintsPolicy: {type: string}
                                topologyKey: {type: string}
                                whenUnsatisfiable: {type: string}
                              required: [maxSkew, topologyKey, whenUnsatisfiable]
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [topologyKey, whenUnsatisfiable]
                          volumes:
                            type: array
                            items:
                              type: object
                              properties:
                                awsElasticBlockStore: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                azureDisk:
                                  type: object
                                  properties:
                                    cachingMode: {type: string}
                                    diskName: {type: string}
                                    diskURI: {type: string}
                                    fsType: {type: string, default: ext4}
                                    kind: {type: string}
                                    readOnly: {type: boolean, default: false}
                                  required: [diskName, diskURI]
                                  x-kubernetes-preserve-unknown-fields: true
                                azureFile: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                cephfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                cinder: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                configMap: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                csi: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                downwardAPI: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                emptyDir: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                ephemeral: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                fc: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                flexVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                flocker: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                gcePersistentDisk: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                gitRepo: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                glusterfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                hostPath: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                image: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                iscsi:
                                  type: object
                                  properties:
                                    chapAuthDiscovery: {type: boolean}
                                    chapAuthSession: {type: boolean}
                                    fsType: {type: string}
                                    initiatorName: {type: string}
                                    iqn: {type: string}
                                    iscsiInterface: {type: string, default: default}
                                    lun: {type: integer}
                                    portals:
                                      type: array
                                      items: {type: string}
                                    readOnly: {type: boolean}
                                    secretRef:
                                      type: object
                                      properties:
                                        name: {type: string, default: ''}
                                      x-kubernetes-preserve-unknown-fields: true
                                    targetPortal: {type: string}
                                  required: [iqn, lun, targetPortal]
                                  x-kubernetes-preserve-unknown-fields: true
                                name: {type: string}
                                nfs: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                persistentVolumeClaim: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                photonPersistentDisk: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                portworxVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                projected: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                quobyte: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                rbd:
                                  type: object
                                  properties:
                                    fsType: {type: string}
                                    image: {type: string}
                                    keyring: {type: string, default: /etc/ceph/keyring}
                                    monitors:
                                      type: array
                                      items: {type: string}
                                    pool: {type: string, default: rbd}
                                    readOnly: {type: boolean}
                                    secretRef:
                                      type: object
                                      properties:
                                        name: {type: string, default: ''}
                                      x-kubernetes-preserve-unknown-fields: true
                                    user: {type: string, default: admin}
                                  required: [image, monitors]
                                  x-kubernetes-preserve-unknown-fields: true
                                scaleIO:
                                  type: object
                                  properties:
                                    fsType: {type: string, default: xfs}
                                    gateway: {type: string}
                                    protectionDomain: {type: string}
                                    readOnly: {type: boolean}
                                    secretRef:
                                      type: object
                                      properties:
                                        name: {type: string, default: ''}
                                      x-kubernetes-preserve-unknown-fields: true
                                    sslEnabled: {type: boolean}
                                    storageMode: {type: string, default: ThinProvisioned}
                                    storagePool: {type: string}
                                    system: {type: string}
                                    volumeName: {type: string}
                                  required: [gateway, secretRef, system]
                                  x-kubernetes-preserve-unknown-fields: true
                                secret: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                storageos: {type: object, x-kubernetes-preserve-unknown-fields: true}
                                vsphereVolume: {type: object, x-kubernetes-preserve-unknown-fields: true}
                              required: [name]
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [name]
                        required: [containers]
                        x-kubernetes-preserve-unknown-fields: true
                    description: Replaces the submitter's Pod in `K8sJobMode`. Its first container submits the job.
                    x-kubernetes-preserve-unknown-fields: true
                  submitterConfig:
                    type: object
                    properties:
                      backoffLimit: {type: integer, format: int32, description: How often a failed submitter Pod is replaced.
                          Unset means 2.}
                    description: Settings for the submitter's Job.
                  backoffLimit: {type: integer, format: int32, description: 'How often a failed job is tried again, each time
                      on a new cluster.', default: 0}
                  activeDeadlineSeconds: {type: integer, format: int32, description: 'Fail the job if an attempt has not ended
                      this long after it began, start-up included.'}
                  preRunningDeadlineSeconds: {type: integer, format: int32, minimum: 1, description: Fail the job if an attempt
                      is not `Running` this long after it began.}
                  shutdownAfterJobFinishes: {type: boolean, description: Delete the cluster when the job has ended.}
                  ttlSecondsAfterFinished: {type: integer, format: int32, description: How long to wait before that deletion.,
                    default: 0}
                  deletionStrategy:
                    type: object
                    properties:
                      onSuccess:
                        type: object
                        properties:
                          policy:
                            type: string
                            enum: [DeleteCluster, DeleteWorkers, DeleteSelf, DeleteNone]
                            description: What to delete once `ttlSecondsAfterFinished` has passed.
                        description: The clean-up after a success. Goes with `onFailure`; `deletionRules` is the newer form.
                      onFailure:
                        type: object
                        properties:
                          policy:
                            type: string
                            enum: [DeleteCluster, DeleteWorkers, DeleteSelf, DeleteNone]
                            description: What to delete once `ttlSecondsAfterFinished` has passed.
                        description: The clean-up after a failure. Goes with `onSuccess`.
                      deletionRules:
                        type: array
                        items:
                          type: object
                          properties:
                            policy:
                              type: string
                              enum: [DeleteCluster, DeleteWorkers, DeleteSelf, DeleteNone]
                              description: 'What to delete: the workers, the cluster, the RayJob itself, or nothing.'
                            condition:
                              type: object
                              properties:
                                jobStatus:
                                  type: string
                                  enum: [SUCCEEDED, FAILED]
                                  description: Matches Ray's verdict. Give this or `jobDeploymentStatus`.
                                jobDeploymentStatus:
                                  type: string
                                  enum: [Failed]
                                  description: Matches every failure, also one that Ray never saw.
                                ttlSeconds: {type: integer, format: int32, minimum: 0, description: How long after the job's
                                    end the rule applies., default: 0}
                              x-kubernetes-validations:
                              - {rule: '!(has(self.jobStatus) && has(self.jobDeploymentStatus))', message: jobStatus and jobDeploymentStatus
                                  cannot be used together in one condition}
                              - {rule: has(self.jobStatus) || has(self.jobDeploymentStatus), message: a condition requires
                                  either jobStatus or jobDeploymentStatus}
                              description: After which ending, and how long after.
                          required: [policy, condition]
                        minItems: 1
                        description: Clean-up in stages. Of the rules that are due, the one that deletes most applies.
                    x-kubernetes-validations:
                    - {rule: '!(has(self.deletionRules) && (has(self.onSuccess) || has(self.onFailure)))', message: onSuccess
                        and onFailure cannot be used together with deletionRules}
                    - {rule: has(self.deletionRules) || (has(self.onSuccess) && has(self.onFailure)), message: 'deletionStrategy
                        requires either deletionRules, or both onSuccess and onFailure'}
                    description: What to delete after which ending.
                  suspend: {type: boolean, description: 'Delete the cluster, and start afresh when unset. Needs `shutdownAfterJobFinishes`.'}
                  managedBy:
                    type: string
                    x-kubernetes-validations:
                    - {rule: self == oldSelf, message: the managedBy field is immutable}
                    - {rule: 'self in [''ray.io/kuberay-operator'', ''kueue.x-k8s.io/multikueue'']', message: the managedBy
                        field value must be either 'ray.io/kuberay-operator' or 'kueue.x-k8s.io/multikueue'}
                    description: The controller in charge. This operator acts only if it is unset or `ray.io/kuberay-operator`.
                      Cannot be changed.
                description: The spec of each RayJob.
              timeZone: {type: string, minLength: 1, description: 'The schedule''s time zone, such as `Europe/Paris`. Unset
                  means the operator''s.'}
              suspend: {type: boolean, description: Start no more jobs until it is unset. Those already started carry on.}
              concurrencyPolicy:
                type: string
                enum: [Allow, Forbid, Replace]
                description: 'If the last job is still going: start beside it (`Allow`, the default), wait for it (`Forbid`),
                  or delete it (`Replace`).'
              startingDeadlineSeconds: {type: integer, format: int32, minimum: 0, description: Skip a run that could not start
                  within this long of its time.}
              successfulJobsHistoryLimit: {type: integer, format: int32, minimum: 0, description: How many completed RayJobs
                  to keep. Unset keeps them all.}
              failedJobsHistoryLimit: {type: integer, format: int32, minimum: 0, description: How many failed RayJobs to keep.
                  Unset keeps them all.}
            required: [schedule, jobTemplate]
            description: What to run, and when.
          status:
            type: object
            properties:
              lastScheduleTime: {type: string, format: date-time, description: The scheduled time of the latest run.}
              active:
                type: array
                items:
                  type: object
                  properties:
                    apiVersion: {type: string, description: The job's API version.}
                    kind: {type: string, description: The job's kind.}
                    name: {type: string, description: The job's name.}
                    namespace: {type: string, description: The job's namespace.}
                    uid: {type: string, description: The job's UID.}
                description: The RayJobs that have not ended.
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type: {type: string, description: 'The aspect, in CamelCase.'}
                    status:
                      type: string
                      enum: ['True', 'False', Unknown]
                      description: Whether it holds.
                    reason: {type: string, minLength: 1, maxLength: 1024, description: 'Why, as one CamelCase word for programs.'}
                    message: {type: string, maxLength: 32768, description: 'Why, for people. May be empty.'}
                    lastTransitionTime: {type: string, format: date-time, description: When `status` last changed.}
                    observedGeneration: {type: integer, format: int64, minimum: 0, description: The `metadata.generation`
                        that this was judged from.}
                  required: [type, status, reason, message, lastTransitionTime]
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                description: Whether jobs are being started, and if not, why.
            description: What has been started.
