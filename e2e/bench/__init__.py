"""Benchmarks of the operator beside KubeRay. `python -m e2e.bench --help` lists the commands."""
