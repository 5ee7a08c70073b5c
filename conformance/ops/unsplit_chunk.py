"""What `unsplit_chunk` must do."""

from __future__ import annotations

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import require, same
from portproof.fixtures import unsplit_chunk as fixtures
from portproof.fixtures.case import Case
from portproof.reference.unsplit_chunk import unsplit_chunk


def _compare(case: Case, taken: int) -> None:
    start, stop = case["start"], case["start"] + case["budget"]
    may_wait = any(begin < start and stop < end for begin, end in case["ranges"])
    if not (may_wait and taken == 0):
        same(unsplit_chunk(**case), taken)


op = Op(
    unsplit_chunk,
    group="Prompts and prefill",
    cases=fixtures.CHUNKS,
    read=results.count,
    compare=_compare,
    sibling=fixtures.sibling,
    independent=("ranges", "start", "budget"),
    picture="chunk",
    workloads=fixtures.WORKLOADS,
)

op.matches(
    "matches-reference",
    "A chunk takes its budget, or stops just before the item that it would split.",
)


@op.must("splits-no-item")
def splits_no_item(call: Call, case: Case) -> None:
    """A chunk stays within its budget, and holds all of an item that begins in it."""
    start, taken = case["start"], call(**case)
    require(0 <= taken <= case["budget"], "the chunk is not within its budget", actual=taken)
    for begin, end in case["ranges"]:
        require(
            not start <= begin < start + taken < end,
            f"the chunk ends inside the item at {begin}",
            expected=begin - start,
            actual=taken,
        )


op.sweep("every-chunk", "Every start and budget in a few prompts is right.", fixtures.sweeps)
