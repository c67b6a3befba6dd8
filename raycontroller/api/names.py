"""Names that one reconciler gives and another must be able to work out. They are KubeRay's."""

from hashlib import blake2b

from raycontroller.api.cluster import RayCluster, RayClusterSpec

TOKEN_KEY = "auth_token"
"""In a token's Secret."""

_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
"""Kubernetes' own for generated names: without vowels, it spells no word."""
_SUFFIX_LENGTH = 5


def spell(digest: bytes) -> str:
    """One character of a generated name for each byte."""
    return "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in digest)


def suffix(seed: bytes) -> str:
    """Looks like the end of a generated name, but follows from the seed."""
    return spell(blake2b(seed, digest_size=_SUFFIX_LENGTH).digest())


def clip50(name: str) -> str:
    """The last 50 characters, made to start with a letter."""
    name = name[-50:]
    return name if name[:1].isalpha() else f"r{name[1:]}"


def clip63(name: str) -> str:
    """The last 63 characters, made to start with a letter or a digit."""
    name = name[-63:]
    return name if name[:1].isalnum() else f"r{name[1:]}"


def default_head_service(owner_name: str) -> str:
    """Of a cluster that names none, and of a RayJob or a RayService."""
    return f"{owner_name}-head-svc"


def serve_service(owner_name: str) -> str:
    return f"{owner_name}-serve-svc"


def head_service(cluster_name: str, spec: RayClusterSpec) -> str:
    custom = spec.head_group_spec.head_service or {}
    return custom.get("metadata", {}).get("name") or default_head_service(cluster_name)


def head_host(cluster: RayCluster, domain: str) -> str:
    meta = cluster.metadata
    return f"{head_service(meta.name, cluster.spec)}.{meta.namespace}.svc.{domain}"


def token_secret(cluster_name: str, spec: RayClusterSpec) -> str:
    return (spec.auth_options and spec.auth_options.secret_name) or clip50(cluster_name)


def gcs_claim(cluster_name: str) -> str:
    return f"{cluster_name}-gcs-pvc"


def redis_cleanup_job(cluster_name: str) -> str:
    return clip63(f"{cluster_name}-redis-cleanup")
