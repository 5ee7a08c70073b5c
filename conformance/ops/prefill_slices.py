"""What `prefill_slices` must do."""

from __future__ import annotations

from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, require, same
from portproof.fixtures import prefill_slices as fixtures
from portproof.fixtures.case import Case
from portproof.reference.prefill_slices import prefill_slices


def _slices(answer: Any) -> list[tuple[int, int, int]]:
    try:
        triples = map(results.counts, results.items(answer))
        return [(item, first, end) for item, first, end in triples if first != end]
    except (Violation, ValueError):
        raise results.nonsense(answer, "a sequence of (item, first_row, end_row)") from None


op = Op(
    prefill_slices,
    group="Prompts and prefill",
    cases=fixtures.CHUNKS,
    read=_slices,
    sibling=fixtures.sibling,
    independent=("items", "start", "length"),
    picture="chunk",
    workloads=fixtures.WORKLOADS,
)

op.matches(
    "takes-the-rows-in-the-chunk",
    "A chunk takes the rows of just the placeholders in it, wherever it begins and ends.",
    fixtures.WHOLE_RUNS,
)
op.matches("text-takes-no-row", "Text inside an item takes none of its rows.", fixtures.WITH_TEXT)


@op.must("each-row-comes-once", cases=fixtures.PREFILLS)
def each_row_comes_once(call: Call, case: Case) -> None:
    """Over all the chunks after a cached prefix, each row past it comes once, and in order."""
    tokens = [[t for begin, end in runs for t in range(begin, end)] for runs in case["items"]]
    expected = [
        (item, row)
        for item, places in enumerate(tokens)
        for row, token in enumerate(places)
        if token >= case["start"]
    ]
    last = max([case["start"], *(places[-1] for places in tokens)])
    taken = []
    for start in range(case["start"], last + 1, case["length"]):
        for item, first, end in call(**case.but(start=start)):
            require(end - first <= case["length"], "a slice outgrows its chunk", actual=end - first)
            taken += [(item, row) for row in range(first, end)]
    same(expected, taken, "the (item, row) taken")


op.sweep("every-chunk", "Every chunk of a few prompts takes the right rows.", fixtures.sweeps)
