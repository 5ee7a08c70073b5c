"""What `embed_codes` must do."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from portproof.adapters.process.protocol.sparse import sparse
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import within
from portproof.conformance.ops._offsets import add_offsets_clause
from portproof.fixtures import embed_codes as fixtures
from portproof.fixtures.case import Case, case
from portproof.reference.embed_codes import embed_codes, terms

Sums = NDArray[np.float64]
_finfo: Any = ml_dtypes.finfo

#: Ways to add up the terms, which come text first.
_ORDERS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "text first, in the tables' dtype": lambda rows: reduce(np.add, rows),
    "text last, in the tables' dtype": lambda rows: reduce(np.add, np.roll(rows, -1, axis=0)),
    "text first, in float32": lambda rows: reduce(np.add, rows.astype(np.float32)),
    "text last, in float32": lambda rows: reduce(np.add, np.roll(rows, -1, 0).astype(np.float32)),
    "the exact sum, rounded once": lambda rows: rows.astype(np.float64).sum(axis=0),
}


def _sums_and_bounds(case: Case) -> tuple[Sums, Sums]:
    """Each element's exact sum, and how far from it a sum in any order may lie."""
    rows = terms(**case).astype(np.float64)
    precision = _finfo(case["text_table"].dtype).nmant + 1
    magnitudes = np.abs(rows).sum(axis=0)
    additions = np.maximum((case["codes"] != -1).sum(axis=1) - 1, 0)[..., None]
    bounds = np.expm1(additions * np.log1p(2.0**-precision)) * magnitudes
    # No partial sum exceeds the magnitudes, so none rounds if each term is a whole number of
    # units in the last place at that size.
    units = np.ldexp(rows, precision - np.frexp(magnitudes)[1])
    return rows.sum(axis=0), np.where((units == np.rint(units)).all(axis=0), 0, bounds)


def _compare(case: Case, answer: Any) -> None:
    sums, bounds = _sums_and_bounds(case)
    within(sums, results.floats(case["text_table"].dtype)(answer), bounds)


def _bounds_around_reference(case: Case) -> Sums:
    sums, bounds = _sums_and_bounds(case)
    widened: Sums = bounds + np.abs(embed_codes(**case).astype(np.float64) - sums)
    return widened


op = Op(
    embed_codes,
    group="Embeddings",
    cases=fixtures.FRAMES,
    compare=_compare,
    batched=("codes",),
    sibling=fixtures.sibling,
    independent=("codes", "text_table", "audio_tables"),
    bounds=_bounds_around_reference,
    workloads=fixtures.WORKLOADS,
)


@op.must("matches-reference")
def matches_reference(call: Call, case: Case) -> None:
    """Each element is the sum of its rows, within the error bound of adding them in any order."""
    answer = call(**case)
    _compare(case, answer)
    rows = terms(**case)
    result = np.asarray(answer, rows.dtype)
    call.memo["orders"] = orders = [
        order
        for order in call.memo.get("orders", _ORDERS)
        if np.array_equal(_ORDERS[order](rows).astype(rows.dtype), result)
    ]
    call.notes["order"] = f"bit for bit: {' or '.join(orders) or 'none of the usual orders'}"


op.matches(
    "exact-sums", "Where every order gives the exact sum, the answer is exact.", fixtures.EXACT
)
op.matches("minus-one-adds-nothing", "Id −1 adds nothing.", fixtures.ABSENT)
op.matches("last-row-is-valid", "A table's last row is a valid token.", fixtures.LAST_ROWS)
op.matches(
    "ignores-unnamed-rows",
    "Rows that no id names have no effect, even when they hold NaN.",
    fixtures.UNNAMED_ROWS,
)
op.refuses(
    "refuses-wrong-shape", "Codes of another rank or row count are refused.", fixtures.BAD_SHAPES
)
op.refuses(
    "refuses-bad-ids", "An id under −1 or past its table is refused.", fixtures.BAD_IDS, "should"
)


def _far_rows(limit: int) -> Iterator[Case]:
    hidden, rows = 64, limit // 64 + 2
    block = np.arange(1, 1 + 2 * hidden, dtype=np.float16).reshape(2, hidden)
    text, audio = sparse((rows, hidden), block), sparse((2, rows // 2 + 1, hidden), block[None])
    codes = np.array([[[rows - 1, rows - 2], [0, -1]]])
    yield case(
        f"text rows past element {limit}", codes=codes, text_table=text, audio_tables=block[None]
    )
    codes = np.array([[[0, -1], [-1, 0], [rows // 2 - 1, rows // 2]]])
    yield case(
        f"audio rows past element {limit}", codes=codes, text_table=block, audio_tables=audio
    )


add_offsets_clause(op, _far_rows)
