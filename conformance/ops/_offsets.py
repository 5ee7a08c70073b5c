"""The clause for tables past 2^31 elements, in the ops that read a little of a large table."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from portproof.adapters.process.protocol.messages import Capped
from portproof.adapters.process.protocol.sparse import sparse
from portproof.conformance.authoring.clause import Call, Clause, Op
from portproof.conformance.authoring.compare import Violation
from portproof.fixtures.case import Case, Cases, Profile

CLAUSE = "offsets-pass-32-bits"
#: Makes the cases whose rows of interest lie past this many elements.
Recipes = Callable[[int], Iterator[Case]]


def add_offsets_clause(op: Op, recipes: Recipes) -> None:
    def fixed(profile: Profile) -> Iterator[Case]:
        # Where the pages cannot be mapped, or a copy not be stopped, the clause has no case.
        with contextlib.suppress(OSError):
            for limit in (2**31, 2**32) if sys.platform == "linux" else ():
                yield from recipes(limit)

    sentence = " ".join(_reads_far_rows.__doc__.split())  # type: ignore[union-attr]
    check = partial(_reads_far_rows, op)
    op.add(
        Clause(f"{op.name}.{CLAUSE}", "must", sentence, check, Cases(fixed), op.read, common=True)
    )


def _reads_far_rows(op: Op, call: Call, case: Case) -> None:
    """An op that reads a little of a large table is right past element 2^31 and 2^32. A port that
    runs out of memory or time there is not judged."""
    if "capped" in call.memo:  # Another try could cost another timeout.
        raise call.memo["capped"]
    try:
        (result,) = call.in_turn([case], "sparse")
    except Capped as capped:
        call.memo["capped"] = capped
        raise
    if isinstance(result, Violation):
        raise result
    op.compare(case, result)


def in_last_slots(small: Case, table: str, limit: int, tag: str | None = None) -> Case:
    """A draft op's case, with so many empty slots before its own that those of `table` start at
    element `limit` or later."""
    empty = -(-limit // small[table][0].size)
    far = Case(batch_slots=small["batch_slots"] + np.int32(empty))
    for name in small.keys() - far.keys():
        slots, *rest = small[name].shape
        far[name] = sparse((empty + slots, *rest), small[name])
    far = Case({name: far[name] for name in small})
    far.name, far.tag = f"{table} past element {limit}", tag
    return far
