# Every Go controller exports some of these series too. `and on (job) raycontroller_build_info`
# keeps the rules to ours, whatever the scrape job is called.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: raycontroller
spec:
  groups:
    - name: raycontroller
      rules:
        - alert: RayControllerDown
          expr: absent(raycontroller_build_info)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of the Ray operator answers. Running Pods are not affected.
        - alert: RayControllerHasNoLeader
          expr: max by (job) (leader_election_master_status and on (job) raycontroller_build_info) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of {{ $labels.job }} acts. Its log names the holder of the Lease.
        - alert: RayControllerCacheIsStale
          expr: max by (job, resource) (raycontroller_cache_silence_seconds) > 300
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: The operator has not heard about {{ $labels.resource }} for five minutes.
        - alert: RayControllerPassesFail
          expr: |
            sum by (job, controller) (rate(controller_runtime_reconcile_errors_total[5m])) > 0
            and on (job) raycontroller_build_info
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.controller }} keeps failing on some object. Its events say why."
        - alert: RayControllerIsBehind
          expr: min_over_time(workqueue_depth[10m]) > 100 and on (job) raycontroller_build_info
          labels: {severity: warning}
          annotations:
            summary: Objects keep waiting for {{ $labels.controller }}. Check its CPU and --qps.
        - alert: RayClusterHoldsIdleAccelerators
          expr: sum by (namespace, name, resource) (raycontroller_cluster_blocked_accelerators) > 0
          for: 20m
          labels: {severity: warning}
          annotations:
            summary: >-
              RayCluster {{ $labels.namespace }}/{{ $labels.name }} holds {{ $value }}
              {{ $labels.resource }} and is not ready. `raycontroller status` says why.
        - alert: RayServiceIsNotReady
          expr: kuberay_service_condition_ready{condition="false"}
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: RayService {{ $labels.namespace }}/{{ $labels.name }} does not serve.
