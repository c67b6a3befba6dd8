"""Mistakes in `serveConfigV2` for which Ray Serve is sure to refuse it. Only `check` looks."""

from raycontroller.api import yaml
from raycontroller.api.kinds import RayObject
from raycontroller.api.service import RayService
from raycontroller.api.validation.problem import Problem, Problems, quoted
from raycontroller.api.validation.templates import Place

_PATH = ("spec", "serveConfigV2")
# What Serve assumes where an application leaves these out. Each must be unique.
_UNIQUE = {"name": "default", "route_prefix": "/"}


def check(resource: RayObject) -> Problems:
    if not isinstance(resource, RayService) or not resource.spec.serve_config_v2:
        return
    try:
        config = yaml.load_mapping(resource.spec.serve_config_v2)
    except yaml.YamlError as error:
        yield Problem(_PATH, str(error), "mend the YAML inside this string")
        return
    applications = Place(config, _PATH).at("applications")
    if not isinstance(applications.value, list):
        yield Problem(_PATH, "has no list of `applications`", "`serve build` writes such a config")
        return
    seen: set[tuple[str, str]] = set()
    for index, settings in enumerate(applications.value):
        application = applications.at(index)
        if not application.at("import_path").text:
            yield Problem((*application.path, "import_path"), "is missing", "add it, as module:app")
        for key, default in _UNIQUE.items() if isinstance(settings, dict) else ():
            if isinstance(value := settings.get(key, default), str):
                if (key, value) in seen:
                    message = f"{quoted(value)} is taken by an earlier application"
                    yield Problem((*application.path, key), message, "give each its own")
                seen.add((key, value))
