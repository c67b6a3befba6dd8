"""Remembers what was worked out from a frozen model, for as long as that model lives."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from raycontroller.api.meta import Model

ModelT = TypeVar("ModelT", bound=Model)
T = TypeVar("T")


def per_model(function: Callable[[ModelT], T]) -> Callable[[ModelT], T]:
    """Caches by identity, since models cannot be hashed. The result must not refer to the model."""
    results: dict[int, T] = {}

    @wraps(function)
    def cached(model: ModelT) -> T:
        key = id(model)
        if key not in results:
            results[key] = function(model)
            weakref.finalize(model, results.pop, key)
        return results[key]

    return cached
