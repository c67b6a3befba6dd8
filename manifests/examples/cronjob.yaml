# Runs a job every night, never two at once, and keeps the last few.
apiVersion: ray.io/v1
kind: RayCronJob
metadata:
  name: nightly
spec:
  schedule: "30 2 * * *"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    entrypoint: python -c 'import ray; ray.init(); print(ray.cluster_resources())'
    shutdownAfterJobFinishes: true
    rayClusterSpec:
      rayVersion: 2.61.0
      headGroupSpec:
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.61.0
                resources:
                  requests: {cpu: 250m, memory: 1Gi}
                  limits: {memory: 4Gi}
