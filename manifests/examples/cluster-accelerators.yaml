# Ray is told of GPUs and TPUs from the limits. The TPU slice's four hosts live and die together.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: accelerators
spec:
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray
            image: rayproject/ray:2.61.0
            resources:
              limits: {cpu: 1, memory: 4Gi}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 1
      labels:
        tier: inference # On the Pod, and on the Ray node for label selectors.
      template:
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0-gpu
              resources:
                limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}
    - groupName: tpu
      replicas: 1
      numOfHosts: 4
      template:
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0
              resources:
                limits: {cpu: 8, memory: 32Gi, google.com/tpu: 4}
