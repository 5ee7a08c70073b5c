"""Accepts an answer that is right by any convention, and says which."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from portproof.conformance.authoring.clause import Call, Check
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.ops._engine import decoding
from portproof.conformance.ops._engine.checkpoint import Unanswered
from portproof.fixtures.case import Case

T = TypeVar("T")


def by_any(call: Call, readings: Sequence[str], check: Callable[[str], T]) -> T:
    """The result of the first reading that `check` accepts. Otherwise the failure is that of
    the nearest, or of transformers' own where distances are not known."""
    errors: list[Exception] = []
    for reading in readings:
        try:
            found = check(reading)
        except (Violation, Unanswered) as error:
            errors.append(error)
            continue
        if reading and reading != decoding.SAMPLED:  # Most videos fit that and another alike.
            call.notes[reading] = reading
        return found
    if isinstance(errors[0], Unanswered):
        raise errors[0]
    raise min((e for e in errors if isinstance(e, Violation)), key=lambda e: e.distance)


def noting_gaps(check: Check) -> Check:
    """The same check, whose row names the cases that transformers gave no answer to."""

    @functools.wraps(check)
    def noted(call: Call, case: Case) -> None:
        try:
            check(call, case)
        except Unanswered as error:
            names = call.memo.setdefault("unanswered", {})
            names.setdefault(case.name or "a drawn case", str(error))
            why = next(iter(names.values()))
            call.notes["unanswered"] = (
                f"not judged on {'; '.join(names)}, where the reference raises {why}"
            )
            raise

    return noted
