"""`upgradeStrategy: Recreate`: when the spec changes, every Pod goes, and then new ones come.

The head's annotations say which spec the cluster runs, so the head goes last, and nothing is
created until it has gone. A head that another operator stamped is taken to be current.
"""

from raycontroller.api import fingerprint
from raycontroller.cluster import marks, removal
from raycontroller.cluster.concern import Blocker, Part, Subject
from raycontroller.cluster.factory import spec_marks


def is_due(subject: Subject) -> bool:
    head = subject.pods.the_head
    if not (head and _is_on(subject)):
        return False
    stored = head.metadata.annotations
    is_ours = stored.get(fingerprint.SCHEME_ANNOTATION) == fingerprint.SCHEME
    current = fingerprint.of_spec(subject.cluster.spec)
    return is_ours and stored.get(marks.SPEC_HASH, current) != current


def plan(subject: Subject) -> Part:
    if is_due(subject):
        because = "the spec has changed, and upgradeStrategy is Recreate"
        steps = removal.delete_all(subject, because, spare_head=True)
        blocker = Blocker("Recreating", f"Every Pod is being replaced: {because}")
        return Part(upkeep=steps or removal.delete_all(subject, because), blockers=[blocker])
    part = Part()
    for head in subject.pods.head.alive if _is_on(subject) else ():
        stamp = spec_marks(subject.cluster)
        if not stamp.items() <= head.metadata.annotations.items():
            why = f"Took head Pod {head.metadata.name} to be running the present spec"
            part.upkeep.append(marks.annotate(head, stamp, why))
    return part


def _is_on(subject: Subject) -> bool:
    strategy = subject.cluster.spec.upgrade_strategy
    return bool(strategy and strategy.type == "Recreate")
