# Ray's autoscaler adds up to four workers on demand, and suspends the cluster after an idle hour.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: autoscaling
spec:
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 60
  idleTerminationOptions:
    timeoutSeconds: 3600
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray
            image: rayproject/ray:2.61.0
            resources:
              limits: {cpu: 1, memory: 4Gi}
  workerGroupSpecs:
    - groupName: workers
      minReplicas: 0
      maxReplicas: 4
      template:
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0
              resources:
                limits: {cpu: 1, memory: 2Gi}
