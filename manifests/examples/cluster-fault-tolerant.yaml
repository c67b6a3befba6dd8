# The head's state is kept in Redis, so actors on workers outlive it. Bring a Redis at redis:6379,
# and its password: kubectl create secret generic redis --from-file=password
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: fault-tolerant
spec:
  gcsFaultToleranceOptions:
    redisAddress: redis:6379
    redisPassword:
      valueFrom:
        secretKeyRef: {name: redis, key: password}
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
      replicas: 1
      template:
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0
              resources:
                limits: {cpu: 1, memory: 2Gi}
