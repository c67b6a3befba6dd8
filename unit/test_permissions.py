"""Reads are checked here, and writes by the end-to-end tests, which have no other rights."""

from typing import get_args

import pytest

from manifests.permissions import SERVING
from raycontroller.api.settings import Settings
from raycontroller.cli import wiring
from raycontroller.cli.config import Scheduler


def granted(*groups):
    return {
        (f"{resource}.{api_group}".rstrip("."), verb)
        for group in groups
        for rule in SERVING.get(group, [])
        for api_group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


@pytest.mark.parametrize("scheduler", [*get_args(Scheduler), "kubernetes-was"])
def test_every_cache_that_a_reconciler_declares_can_be_filled(scheduler):
    needed = {
        (str(source.resource), verb)
        for reconciler in wiring.reconcilers(Settings(batch_scheduler=scheduler))
        for source in (reconciler.source, *reconciler.reads)
        for verb in ("get", "list", "watch")
    }
    assert needed
    assert needed - granted("always", scheduler) == set()


def test_nothing_is_granted_by_wildcard_or_lets_the_operator_exceed_its_own_rights():
    for resource, verb in granted(*SERVING):
        assert "*" not in resource + verb
        assert verb not in ("escalate", "bind", "impersonate")
        assert resource not in ("pods/exec", "serviceaccounts/token")
