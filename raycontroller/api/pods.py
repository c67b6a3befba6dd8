"""Reading Pod templates. They must have passed validation, and the results are not copies."""

from raycontroller.api.meta import Json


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
