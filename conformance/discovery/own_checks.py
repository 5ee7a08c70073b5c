"""Watches the functions of a user's op for the mistakes that would let a wrong backend pass."""

from __future__ import annotations

import copy
import functools
import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from portproof.conformance.authoring.clause import Op
from portproof.conformance.authoring.compare import Violation, same, show
from portproof.conformance.errors import UsageError
from portproof.fixtures.case import Case


class Mistake(UsageError):
    """A mistake in a function of the user's that raised nothing, so no traceback leads to it."""

    def __init__(self, message: str, function: Callable[..., Any]) -> None:
        super().__init__(message)
        code = getattr(inspect.unwrap(function), "__code__", None)
        self.at: tuple[str, int] | None = code and (code.co_filename, code.co_firstlineno)


def guard(op: Op) -> None:
    """From here on a failed `assert` is a breach. A result that nobody reads is a mistake, and so
    is a change to a case, which later calls would see in place of the one that was written."""
    reference = op.reference

    @functools.wraps(reference)
    def guarded_reference(**case: Any) -> Any:
        with _unchanged(case, reference, f"the reference of {op.name}"):
            return reference(**case)

    op.reference = guarded_reference
    if sibling := op.sibling:

        def guarded_sibling(case: Case, random: np.random.Generator) -> Mapping[str, Any]:
            with _unchanged(case, sibling, f"the sibling of {op.name}"):
                return sibling(case, random)

        op.sibling = guarded_sibling
    if not op.exact:
        op.compare = _guarded(op.compare, 0, op, f"the comparison of {op.name}")
    op.clauses = [
        clause
        if clause.compares or clause.refusal
        else replace(clause, check=_guarded(clause.check, 1, op, f"the clause {clause.id}"))
        for clause in op.clauses
    ]


def _guarded(check: Callable[..., Any], case_at: int, op: Op, name: str) -> Callable[..., None]:
    @functools.wraps(check)
    def guarded(*arguments: Any) -> None:
        try:
            with _unchanged(arguments[case_at], check, name):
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


@contextmanager
def _unchanged(case: Mapping[str, Any], function: Callable[..., Any], name: str) -> Iterator[None]:
    before = {key: v if type(v) is int else copy.deepcopy(v) for key, v in case.items()}
    try:
        yield
    finally:
        for key in before.keys() | case.keys():
            if not (key in before and key in case and _equal(before[key], case[key])):
                raise Mistake(f"{name} changed the argument {key}: work on a copy", function)


def _equal(before: Any, after: Any) -> bool:
    try:
        if before is not after:
            same(before, after)
    except Violation:
        return False
    return True


def _is_the_reference_s(error: AssertionError, op: Op) -> bool:
    code = getattr(inspect.unwrap(op.reference), "__code__", None)
    return any(frame.f_code is code for frame, _ in traceback.walk_tb(error.__traceback__))


def _breach(error: AssertionError) -> Violation:
    """numpy.testing and its like explain themselves over several lines."""
    line = traceback.extract_tb(error.__traceback__)[-1].line
    message, _, detail = str(error).strip().partition("\n")
    return Violation(message or f"`{line}` does not hold", detail=detail.strip() or None)
