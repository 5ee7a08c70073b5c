"""Looks for a case that breaks a clause: among the fixed ones, and then with Hypothesis."""

from __future__ import annotations

import contextlib
import itertools
import math
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import hypothesis
from hypothesis.errors import Unsatisfiable
from hypothesis.internal.conjecture import providers

from portproof.conformance.authoring.clause import Clause
from portproof.conformance.verdicts.caller import Caller
from portproof.conformance.verdicts.options import Options
from portproof.conformance.verdicts.tally import Tally
from portproof.fixtures.case import Case

#: The full profile does this many times the work of the quick one, where it can choose.
FULL = 10
#: Shrinking stops after so many more cases or seconds. It never changes a verdict.
_SHRINK_CASES, _SHRINK_SECONDS = 300, 5.0
#: An entry whose `limit` is under this gets every third case of the common clauses.
_COSTLY, _THINNED_BY = 100, 3


class _Broke(Exception):
    """Tells Hypothesis to shrink."""


class _Stop(BaseException):
    """Gets past Hypothesis, which would shrink an ordinary exception."""


def clause_seed(options: Options, clause: str) -> int:
    """The same for every backend, and whichever other clauses run."""
    return zlib.crc32(f"{options.seed}:{clause}".encode())


def search(caller: Caller, tally: Tally, options: Options, limit: int | None) -> None:
    fixed = caller.clause.cases.each(options.profile)
    if _is_thinned(caller.clause, options, limit):
        fixed = itertools.islice(fixed, 0, None, _THINNED_BY)
    for case in fixed:
        if tally.ended_at:
            return
        if (options.no_tagged and case.tag) or tally.avoids(case):
            continue
        breach = tally.attempt(caller, case)
        is_failure = breach and (caller.clause.level == "must" or breach.violation.is_must)
        if breach and tally.record(breach) and options.no_shrink and is_failure:
            return
    if not tally.ended_at:
        _try_drawn(caller, tally, options, limit)


def _is_thinned(clause: Clause, options: Options, limit: int | None) -> bool:
    """A common clause calls several times for each case, and any case would show most faults."""
    is_costly = limit is not None and limit < _COSTLY and options.profile == "quick"
    return is_costly and clause.common and not clause.refusal


def _try_drawn(caller: Caller, tally: Tally, options: Options, limit: int | None) -> None:
    first_broke: tuple[int, float] | None = None
    errors: list[Exception] = []

    def holds(case: Case) -> None:
        nonlocal first_broke
        if first_broke and (
            tally.cases - first_broke[0] > _SHRINK_CASES
            or time.monotonic() - first_broke[1] > _SHRINK_SECONDS
        ):
            raise _Stop
        try:
            breach = None if tally.avoids(case) else tally.attempt(caller, case)
            is_new = breach is not None and tally.record(breach)
        except Exception as error:
            errors.append(error)
            raise _Stop from None
        if tally.ended_at or (is_new and options.no_shrink):
            raise _Stop
        if is_new:
            first_broke = first_broke or (tally.cases, time.monotonic())
            raise _Broke

    try:
        draw(caller.clause, options, holds, limit)
    except _Stop:
        pass
    except Exception:
        if first_broke is None:  # Otherwise this is `_Broke`, or a complaint that it is flaky.
            raise
    if errors:
        raise errors[0]


def draw(
    clause: Clause, options: Options, take: Callable[[Case], None], limit: int | None = None
) -> None:
    """Give `take` each case that the seed draws. If it raises, Hypothesis shrinks that case."""
    cases = clause.cases
    draws = cases.draws if limit is None else min(cases.draws, max(5, limit // 10))
    if _is_thinned(clause, options, limit):
        draws = math.ceil(draws / _THINNED_BY)
    if cases.drawn is None or not draws:
        return

    def as_case(arguments: Mapping[str, Any]) -> None:
        take(arguments if isinstance(arguments, Case) else Case(arguments))

    # Every setting is given, since Hypothesis takes others from the CI variable or a conftest.py.
    settings = hypothesis.settings(
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        max_examples=draws * (FULL if options.profile == "full" else 1),
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    strategy: Any = cases.drawn
    given: Any = hypothesis.given(strategy)
    test = hypothesis.seed(clause_seed(options, clause.id))(settings(given(as_case)))
    with _no_local_constants(), contextlib.suppress(Unsatisfiable):
        test()


@contextlib.contextmanager
def _no_local_constants() -> Iterator[None]:
    """Hypothesis mixes in the constants of whatever modules are imported, even under a seed."""
    internals: Any = providers
    original, nothing = internals._get_local_constants, internals.Constants()
    internals._get_local_constants = lambda: nothing
    internals.CONSTANTS_CACHE.cache.clear()
    try:
        yield
    finally:
        internals._get_local_constants = original
        internals.CONSTANTS_CACHE.cache.clear()
