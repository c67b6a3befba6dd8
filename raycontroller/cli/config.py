"""Flags, environment and configuration file, read once into one checked `Config`.

Whatever is wrong with them is a `ClickException` of one line that names where it stands.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import click
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel

from raycontroller.api import hooks, yaml
from raycontroller.api.settings import Settings
from raycontroller.cli import environment
from raycontroller.cli.values import (
    Address,
    Container,
    EnvVar,
    FeatureGates,
    LeaseName,
    LogLevel,
    Namespace,
    Namespaces,
    PodAnnotations,
    PodLabels,
    parse_address,
    unknown,
)

FILE_TYPE = {"apiVersion": "config.ray.io/v1alpha1", "kind": "Configuration"}
KUBERAY_LEASE = "ray-operator-leader"

Encoder = Literal["json", "console"]
Listen = Annotated[Address | None, BeforeValidator(parse_address)]
Scheduler = Literal["", "volcano", "yunikorn", "kai-scheduler", "scheduler-plugins"]

FLAGS_ONLY = ("kubeconfig", "context", "dry_run", "enable_webhooks")
_FLAG_OF = {"probe_addr": "health-probe-bind-address", "log_file": "log-file-path"}


class Options(BaseModel):
    """What flags and the file can set. A field's key in the file is its name in camelCase."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    kubeconfig: str | None = None
    context: str | None = None
    watch_namespace: Namespaces = ()
    dry_run: bool = False
    enable_leader_election: bool = True
    leader_election_namespace: Namespace | None = None
    leader_election_id: LeaseName = KUBERAY_LEASE
    metrics_addr: Listen = Address("", 8080)
    probe_addr: Listen = Address("", 8082)
    enable_webhooks: bool = False
    """Set by the environment alone, as in KubeRay."""
    webhook_bind_address: Listen = Address("", 9443)
    webhook_cert_dir: str = "/tmp/k8s-webhook-server/serving-certs"
    enable_metrics: bool = True
    use_kubernetes_proxy: bool = False
    batch_scheduler: Scheduler = ""
    enable_batch_scheduler: bool = False
    feature_gates: FeatureGates = {}
    qps: float = 0
    """Zero or less is no limit, as in client-go."""
    burst: int = Field(200, ge=0)
    reconcile_concurrency: int = Field(0, ge=0, le=10_000)
    log_level: LogLevel = "info"
    log_stdout_encoder: Encoder | None = None
    log_file: str | None = None
    log_file_encoder: Encoder = "json"
    head_sidecar_containers: tuple[Container, ...] = ()
    worker_sidecar_containers: tuple[Container, ...] = ()
    default_container_envs: tuple[EnvVar, ...] = ()
    default_pod_labels: PodLabels = {}
    default_pod_annotations: PodAnnotations = {}
    delete_ray_job_after_job_finishes: bool = False
    """Accepted and without effect, as in KubeRay: obeying it would delete people's RayJobs."""

    @property
    def schedulers(self) -> list[str]:
        asked = {
            self.batch_scheduler: bool(self.batch_scheduler),
            "volcano": self.enable_batch_scheduler or self.batch_scheduler == "volcano",
            "kubernetes-was": self.feature_gates.get("KubernetesWAS", False),
        }
        return [name for name, wanted in asked.items() if wanted]

    @model_validator(mode="after")
    def _one_scheduler(self) -> Self:
        if len(self.schedulers) > 1:
            raise ValueError(
                f"both {' and '.join(self.schedulers)} are chosen as the batch scheduler; keep one "
                "of --batch-scheduler, --enable-batch-scheduler and the KubernetesWAS gate"
            )
        return self


class Config(NamedTuple):
    options: Options
    """For the process."""
    settings: Settings
    """For the reconcilers."""
    warnings: list[str]
    """To log, once there is a log."""


def load(flags: Mapping[str, Any], file: str | None, environ: Mapping[str, str]) -> Config:
    """`flags` holds only those that were given, by their names in `Options`."""
    # Go programs take an empty value for an unset one, and charts rely on that.
    flags = {name: value for name, value in flags.items() if value not in ("", ())}
    from_file = _read(file) if file else {}
    # A dry run must not take the ports of the operator that it runs beside.
    defaults = {"metrics_addr": "0", "probe_addr": "0"} if flags.get("dry_run") else {}
    if environ.get("ENABLE_WEBHOOKS", "").lower() == "true" and not flags.get("dry_run"):
        flags["enable_webhooks"] = True
    try:
        options = Options.model_validate(defaults | flags | from_file)
    except ValidationError as error:
        raise click.ClickException(_explain(error, file, from_file)) from None
    variables, unusable = environment.read(environ)
    settings = Settings(
        batch_scheduler=next(iter(options.schedulers), ""),
        head_sidecar_containers=options.head_sidecar_containers,
        worker_sidecar_containers=options.worker_sidecar_containers,
        default_container_envs=options.default_container_envs,
        default_pod_labels=options.default_pod_labels,
        default_pod_annotations=options.default_pod_annotations,
        pod_hooks=_installed_hooks(),
        **variables,
    )
    return Config(options, settings, [*unusable, *_without_effect(options, flags, from_file)])


def _installed_hooks() -> dict[str, hooks.PodHook]:
    try:
        return hooks.installed()
    except hooks.HookError as error:
        raise click.ClickException(str(error)) from None


def _read(file: str) -> dict[str, Any]:
    try:
        with Path(file).open(encoding="utf-8-sig") as stream:
            content = yaml.load_mapping(stream.read(yaml.MAX_SIZE + 1))
    except OSError as error:
        raise click.ClickException(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise click.ClickException(f"{file}: it is not UTF-8 text") from None
    except yaml.YamlError as error:
        raise click.ClickException(f"{file}: {error}") from None
    for key, value in FILE_TYPE.items():
        if content.pop(key, None) != value:
            raise click.ClickException(f"{file}: it must say `{key}: {value}`")
    names = {to_camel(name): name for name in Options.model_fields if name not in FLAGS_ONLY}
    for key in content:
        if key not in names:
            raise click.ClickException(f"{file}: {unknown('key', key, names)}")
    return {names[key]: value for key, value in content.items() if value not in (None, "")}


def _explain(error: ValidationError, file: str | None, from_file: Mapping[str, Any]) -> str:
    first = error.errors()[0]
    problem = first["msg"].removeprefix("Value error, ")
    if not first["loc"]:
        return problem
    name, *rest = map(str, first["loc"])
    where = f"{file}: {'.'.join([to_camel(name), *rest])}" if name in from_file else _flag(name)
    return f"{where}: {problem}"


def _without_effect(
    options: Options, flags: Mapping[str, Any], from_file: Mapping[str, Any]
) -> Iterator[str]:
    for name in sorted(flags.keys() & from_file.keys()):
        if flags[name] != from_file[name]:
            yield f"{_flag(name)} is overridden by {to_camel(name)} in the configuration file"
    if options.delete_ray_job_after_job_finishes:
        yield "deleteRayJobAfterJobFinishes has no effect; set DELETE_RAYJOB_CR_AFTER_JOB_FINISHES"


def _flag(name: str) -> str:
    return f"--{_FLAG_OF.get(name, name.replace('_', '-'))}"
