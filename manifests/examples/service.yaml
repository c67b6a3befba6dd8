# A Serve application at http://greeter-serve-svc:8000/.
# Edit `greeting` to change it in place, or a Pod template to move it to a new cluster.
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter
data:
  greeter.py: |
    from ray import serve

    @serve.deployment
    class Greeter:
        def reconfigure(self, config):
            self.greeting = config["greeting"]

        def __call__(self):
            return self.greeting

    app = Greeter.bind()
---
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: greeter
spec:
  serveConfigV2: |
    applications:
      - name: greeter
        import_path: greeter:app
        deployments:
          - name: Greeter
            user_config: {greeting: Hello}
  rayClusterConfig:
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # Keeps replicas off the head.
      template: &template
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0
              env: [{name: PYTHONPATH, value: /code}]
              volumeMounts: [{name: code, mountPath: /code}]
              resources:
                requests: {cpu: 500m, memory: 2Gi}
                limits: {memory: 4Gi}
          volumes: [{name: code, configMap: {name: greeter}}]
    workerGroupSpecs:
      - groupName: workers
        replicas: 1
        template: *template
