"""What a validating webhook answers: `check`'s verdict, for what the request itself gets wrong.

An object that is stored already, however faulty, can still be scaled, suspended, mended one field
at a time, relabelled and deleted. Faults that are let through come back as warnings.
"""

from raycontroller.api.meta import Json
from raycontroller.api.validation.manifest import judge
from raycontroller.api.validation.problem import summary

_WARNINGS = 10
"""The API server passes on 4,096 characters of them."""


def review(new: Json, old: Json | None) -> Json:
    """The body of an AdmissionResponse, less its UID."""
    if old is not None and new.get("spec") == old.get("spec"):
        return {"allowed": True}
    verdict = judge(new)
    errors = verdict.errors
    if errors and old is not None:
        known = {(problem.path, problem.message) for problem in judge(old).errors}
        errors = [problem for problem in errors if (problem.path, problem.message) not in known]
        if new.get("metadata", {}).get("deletionTimestamp"):
            errors = []
    if errors:
        status = {"code": 403, "reason": "Forbidden", "message": summary(errors)}
        return {"allowed": False, "status": status}
    warnings = [*verdict.errors, *verdict.warnings][:_WARNINGS]
    return {"allowed": True, "warnings": list(map(str, warnings))}
