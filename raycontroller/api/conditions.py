"""Reading and changing lists of conditions. No function here changes its arguments."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from raycontroller.api.meta import Condition

# Characters. The CRDs allow 32,768, but RayJobs and RayServices copy their clusters' conditions,
# and every watcher is sent them again on each write. This much still holds a short traceback.
MAX_MESSAGE_LENGTH = 4096


def find(conditions: Iterable[Condition], type: str) -> Condition | None:
    for condition in conditions:
        if condition.type == type:
            return condition
    return None


def is_true(conditions: Iterable[Condition], type: str) -> bool:
    condition = find(conditions, type)
    return condition is not None and condition.status == "True"


def clip(message: str, limit: int = MAX_MESSAGE_LENGTH) -> str:
    """Cuts out the middle: a message names its subject first, and a traceback its cause last."""
    if len(message) <= limit:
        return message
    gap = " ... "
    head = (limit - len(gap)) // 2
    tail = limit - len(gap) - head
    return message[:head] + gap + message[-tail:]


def set_condition(
    conditions: Iterable[Condition],
    type: str,
    status: bool | Literal["True", "False", "Unknown"],
    reason: str,
    message: str = "",
    *,
    now: datetime,
    generation: int | None = None,
) -> list[Condition]:
    """The list with this condition in its old place, or last if it is new.

    Its transition time moves only when its status does, so setting what already holds gives an
    equal list, and no write.
    """
    if isinstance(status, bool):
        status = "True" if status else "False"
    by_type = {condition.type: condition for condition in conditions}
    old = by_type.get(type)
    since = old.last_transition_time if old and old.status == status else now.replace(microsecond=0)
    by_type[type] = Condition(
        type=type,
        status=status,
        reason=reason,
        message=clip(message),
        last_transition_time=since,
        observed_generation=generation,
    )
    return list(by_type.values())


def remove_condition(conditions: Iterable[Condition], type: str) -> list[Condition]:
    return [condition for condition in conditions if condition.type != type]
