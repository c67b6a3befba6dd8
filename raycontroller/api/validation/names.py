"""Rules for names, labels and annotations."""

import re
from collections.abc import Mapping

from raycontroller.api.annotations import OPTIONS
from raycontroller.api.meta import MANAGED_BY_MULTIKUEUE, MANAGED_BY_OPERATOR, ObjectMeta
from raycontroller.api.validation.problem import Path, Problem, Problems, one_of, quoted

# Kubernetes' own limits, in characters.
_MAX_LABEL = 63
_MAX_SUBDOMAIN = 253

_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")
_LABEL_VALUE = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?")
LABEL_MEND = (
    f"use at most {_MAX_LABEL} letters, digits, '-', '_' and '.', "
    "with a letter or digit at each end"
)


def is_dns_label(text: str) -> bool:
    return len(text) <= _MAX_LABEL and bool(_DNS_LABEL.fullmatch(text))


def is_subdomain(text: str) -> bool:
    return len(text) <= _MAX_SUBDOMAIN and all(map(_DNS_LABEL.fullmatch, text.split(".")))


def is_label_value(text: str) -> bool:
    return not text or (len(text) <= _MAX_LABEL and bool(_LABEL_VALUE.fullmatch(text)))


def is_label_key(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return bool(name) and is_label_value(name) and (not slash or is_subdomain(prefix))


def metadata(meta: ObjectMeta, max_name: int) -> Problems:
    """The name becomes part of Services' names, so it must be fit for DNS."""
    path = ("metadata", "name")
    if not meta.name:
        yield Problem(path, "is missing", "give the object a name")
    elif len(meta.name) > max_name:
        yield Problem(path, f"has {len(meta.name)} characters", f"use at most {max_name}")
    elif not (is_dns_label(meta.name) and meta.name[0].isalpha()):
        mend = "use lower-case letters, digits and '-', with a letter first and no '-' last"
        yield Problem(path, f"{quoted(meta.name)} is not a DNS-1035 label", mend)
    for key, value in meta.annotations.items():
        if option := OPTIONS.get(key):
            try:
                option.parse(value)
            except ValueError:
                path_to_value = ("metadata", "annotations", key)
                yield Problem(path_to_value, f"is {quoted(value)}", f"use {option.expects}")


def labels(path: Path, values: Mapping[str, str]) -> Problems:
    for key, value in values.items():
        if not is_label_key(key):
            yield Problem((*path, key), "is not a valid label name", LABEL_MEND)
        elif not is_label_value(value):
            yield Problem((*path, key), f"{quoted(value)} is not a valid label value", LABEL_MEND)


def reference(path: Path, name: str | None, kind: str) -> Problems:
    """The name of another object, which ends up in URLs."""
    if name and not is_subdomain(name):
        mend = "use lower-case letters, digits, '-' and '.'"
        yield Problem(path, f"{quoted(name)} cannot be the name of a {kind}", mend)


def managed_by(path: Path, value: str | None) -> Problems:
    return one_of((*path, "managedBy"), value, (MANAGED_BY_OPERATOR, MANAGED_BY_MULTIKUEUE))
