"""What Ray is asked to run. The same in every mode."""

import json

from raycontroller.api import yaml
from raycontroller.api.job import RayJob
from raycontroller.kube.objects import Json

ATTEMPT_VARIABLE = "RAYCONTROLLER_ATTEMPT"


def attempt_number(job: RayJob) -> int:
    return job.status.failed + 1


def build(job: RayJob) -> Json:
    """The body of `POST /api/jobs/`. The spec must be valid."""
    spec = job.spec
    optional = {
        "runtime_env": _runtime_env(job),
        "metadata": spec.metadata,
        "entrypoint_num_cpus": max(spec.entrypoint_num_cpus or 0, 0),
        "entrypoint_num_gpus": max(spec.entrypoint_num_gpus or 0, 0),
        "entrypoint_resources": json.loads(spec.entrypoint_resources or "{}"),
    }
    given = {name: value for name, value in optional.items() if value}
    return {"entrypoint": spec.entrypoint or "", "submission_id": job.status.job_id, **given}


def _runtime_env(job: RayJob) -> Json:
    env = yaml.load_mapping(job.spec.runtime_env_yaml) if job.spec.runtime_env_yaml else {}
    variables = env.get("env_vars") or {}
    # Only where there can be a second attempt: any runtime environment costs new worker processes.
    if job.spec.backoff_limit > 0 and isinstance(variables, dict):
        return env | {"env_vars": variables | {ATTEMPT_VARIABLE: str(attempt_number(job))}}
    return env
