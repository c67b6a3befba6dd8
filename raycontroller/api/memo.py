"""Remembers what was worked out from a frozen model, for as long as that model lives."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from raycontroller.api.meta import Model


def per_model[ModelT: Model, **P, T](
    function: Callable[Concatenate[ModelT, P], T],
) -> Callable[Concatenate[ModelT, P], T]:
    """Caches by identity, since models cannot be hashed, and for the latest other arguments only.

    Neither those nor the result may refer to the model, or be changed afterwards.
    """
    results: dict[int, tuple[Any, T]] = {}

    @wraps(function)
    def cached(model: ModelT, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key, others = id(model), (args, kwargs)
        known = results.get(key)
        if known is None or known[0] != others:
            results[key] = others, function(model, *args, **kwargs)
            if known is None:
                weakref.finalize(model, results.pop, key)
        return results[key][1]

    return cached
