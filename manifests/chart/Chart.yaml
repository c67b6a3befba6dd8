apiVersion: v2
name: raycontroller
description: A Kubernetes operator for Ray that serves KubeRay's API
type: application
version: 0.1.0
appVersion: 0.1.0
