"""Reading Pod templates. They must have passed validation, and the results are not copies."""

import re

from raycontroller.api.meta import Json

SERVE_PORT = 8000

_GPU = re.compile(r"gpu$|nvidia\.com/mig-\d+g\.\d+gb$")


def ray_container(template: Json) -> Json:
    """The container that runs Ray: by convention, the first."""
    container: Json = template["spec"]["containers"][0]
    return container


def env_of(container: Json) -> dict[str, str | None]:
    """Its variables by name. One that takes its value from elsewhere maps to None."""
    return {
        entry["name"]: None if "valueFrom" in entry else entry.get("value", "")
        for entry in container.get("env", ())
    }


def serve_port_of(container: Json) -> int:
    """Where Serve's HTTP proxy listens."""
    ports = container.get("ports", ())
    return next((p["containerPort"] for p in ports if p.get("name") == "serve"), SERVE_PORT)


def is_gpu(resource: str) -> bool:
    return bool(_GPU.search(resource))
