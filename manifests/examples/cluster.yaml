# A head and one worker. Its token is generated, in the Secret `basic`.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: basic
spec:
  headGroupSpec:
    rayStartParams:
      num-cpus: "0" # Keeps tasks off the head.
    template:
      spec:
        containers:
          - name: ray
            image: rayproject/ray:2.61.0
            resources:
              requests: {cpu: 500m, memory: 2Gi}
              limits: {memory: 4Gi}
  workerGroupSpecs:
    - groupName: workers
      replicas: 1
      template:
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0
              resources:
                requests: {cpu: 500m, memory: 1Gi}
                limits: {memory: 2Gi}
