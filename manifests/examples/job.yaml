# Starts a cluster, runs one task on its worker, and removes the cluster again.
#   kubectl wait --for=condition=Complete rayjob/hello --timeout=10m
#   kubectl logs job/hello
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: hello
spec:
  entrypoint: |
    python -c '
    import socket
    import ray

    @ray.remote
    def add(a, b):
        return f"{a} + {b} = {a + b}, says {socket.gethostname()}"

    print(ray.get(add.remote(20, 22)))
    '
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # Tasks run on the worker.
        object-store-memory: "100000000"
      template:
        spec:
          containers:
            - name: ray-head
              image: rayproject/ray:2.61.0
              resources:
                requests: {cpu: 250m, memory: 1Gi}
                limits: {memory: 4Gi}
    workerGroupSpecs:
      - groupName: workers
        replicas: 1
        minReplicas: 1
        maxReplicas: 1
        rayStartParams:
          num-cpus: "1"
          object-store-memory: "100000000"
        template:
          spec:
            containers:
              - name: ray-worker
                image: rayproject/ray:2.61.0
                resources:
                  requests: {cpu: 250m, memory: 512Mi}
                  limits: {memory: 2Gi}
