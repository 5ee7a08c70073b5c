"""Holds the clauses and the comparison that a user wrote to the rule that they fail by raising."""

from __future__ import annotations

import functools
import inspect
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from portproof.conformance.clause import Op
from portproof.conformance.compare import Violation, show
from portproof.conformance.errors import UsageError


class Mistake(UsageError):
    """A mistake in a function of the user's that raised nothing, so no traceback leads to it."""

    def __init__(self, message: str, function: Callable[..., Any]) -> None:
        super().__init__(message)
        code = getattr(inspect.unwrap(function), "__code__", None)
        self.at: tuple[str, int] | None = code and (code.co_filename, code.co_firstlineno)


def guard(op: Op) -> None:
    """From here on a failed `assert` is a breach, and a result that nobody reads is a mistake."""
    if not op.exact:
        op.compare = _guarded(op.compare, op, f"the comparison of {op.name}")
    op.clauses = [
        clause
        if clause.compares or clause.refusal
        else replace(clause, check=_guarded(clause.check, op, f"the clause {clause.id}"))
        for clause in op.clauses
    ]


def _guarded(check: Callable[..., Any], op: Op, name: str) -> Callable[..., None]:
    @functools.wraps(check)
    def guarded(*arguments: Any) -> None:
        try:
            returned = check(*arguments)
        except AssertionError as error:
            if _is_the_reference_s(error, op):
                raise
            raise _breach(error).with_traceback(error.__traceback__) from None
        if inspect.isgenerator(returned) or inspect.iscoroutine(returned):
            returned.close()
            raise Mistake(f"{name} would never run: write it without `yield` or `async`", check)
        if returned is not None:
            advice = "it must return nothing, and fail with `require`, `same`, `within` or `assert`"
            raise Mistake(f"{name} returned {show(returned)}: {advice}", check)

    return guarded


def _is_the_reference_s(error: AssertionError, op: Op) -> bool:
    code = getattr(inspect.unwrap(op.reference), "__code__", None)
    return any(frame.f_code is code for frame, _ in traceback.walk_tb(error.__traceback__))


def _breach(error: AssertionError) -> Violation:
    """numpy.testing and its like explain themselves over several lines."""
    line = traceback.extract_tb(error.__traceback__)[-1].line
    message, _, detail = str(error).strip().partition("\n")
    return Violation(message or f"`{line}` does not hold", detail=detail.strip() or None)
