"""Writes JSON as YAML that both Kubernetes and PyYAML read back as the same value."""

from typing import Any

import yaml

from raycontroller.api.yaml import reads_as_text

_TEXT = "tag:yaml.org,2002:str"


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar(_TEXT, text, "|" if "\n" in text else None)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Text is quoted if, bare, it resolves to another tag. PyYAML misses `n` and `1e-4`."""
        tag = super().resolve(kind, value, implicit)
        return None if tag == _TEXT and implicit[0] and not reads_as_text(value) else tag


_Dumper.add_representer(str, _Dumper.represent_text)


def document(value: Any, **layout: Any) -> str:
    """With its leading `---`, and its keys in order. `layout` holds options of `yaml.dump`."""
    return str(yaml.dump(value, Dumper=_Dumper, explicit_start=True, sort_keys=False, **layout))
