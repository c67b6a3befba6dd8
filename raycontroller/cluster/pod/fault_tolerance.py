"""Where a head keeps its control store's state, and how long workers wait for it to come back."""

from raycontroller.api import known, names
from raycontroller.api.cluster_options import GcsFaultToleranceOptions, GcsStorage
from raycontroller.cluster.pod.draft import Draft, default_env, extend, variable

_RECONNECT_SECONDS = "600"  # Time for a new head to be scheduled and to pull its image.
_DATABASE_PATH = "/data/gcs"


def add(draft: Draft) -> None:
    enabled = draft.cluster.fault_tolerant
    if draft.is_head:
        draft.pod["metadata"]["annotations"][known.FAULT_TOLERANT] = str(enabled).lower()
    if not enabled:
        return
    options = draft.cluster.spec.gcs_fault_tolerance_options
    if not draft.is_head:
        timeout = variable("RAY_gcs_rpc_server_reconnect_timeout_s", _RECONNECT_SECONDS)
        default_env(draft.ray, timeout)
    elif options and options.backend == "rocksdb":
        _add_volume(draft, options.storage or GcsStorage())
    else:
        _add_redis(draft, options)


def _add_redis(draft: Draft, options: GcsFaultToleranceOptions | None) -> None:
    cluster = draft.cluster.metadata
    namespace = (
        (options and options.external_storage_namespace)
        or cluster.annotations.get(known.STORAGE_NAMESPACE)
        or cluster.uid
    )
    draft.pod["metadata"]["annotations"][known.STORAGE_NAMESPACE] = namespace
    default_env(draft.ray, variable("RAY_external_storage_namespace", namespace))
    if options is None:
        if password := draft.params.get("redis-password"):  # The clean-up Job reads it here.
            default_env(draft.ray, variable("REDIS_PASSWORD", password))
        return
    extend(draft.ray, "env", variable("RAY_REDIS_ADDRESS", options.redis_address or ""))
    credentials = {"username": options.redis_username, "password": options.redis_password}
    for kind, credential in credentials.items():
        if credential:
            name = f"REDIS_{kind.upper()}"
            extend(draft.ray, "env", {"name": name, **credential.dump()})
            draft.params[f"redis-{kind}"] = f'"${name}"'


def _add_volume(draft: Draft, storage: GcsStorage) -> None:
    backend = variable("RAY_gcs_storage", "rocksdb")
    extend(draft.ray, "env", backend, variable("RAY_gcs_storage_path", _DATABASE_PATH))
    claim = {"claimName": storage.claim_name or names.gcs_claim(draft.cluster.metadata.name)}
    options = {"subPath": storage.sub_path} if storage.sub_path else {}
    source = {"persistentVolumeClaim": claim}
    draft.mount(draft.ray, "gcs-storage", _DATABASE_PATH, source, **options)
