"""What `capped_spans` must do."""

from __future__ import annotations

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import require, same
from portproof.conformance.ops._spans import require_tiling
from portproof.fixtures import capped_spans as fixtures
from portproof.fixtures.case import Case
from portproof.reference.capped_spans import capped_spans


def _compare(case: Case, spans: list[tuple[int, int]]) -> None:
    expected = capped_spans(**case)
    if not spans and not case["num_samples"]:
        return
    tail, end = expected[-1]
    unfolded = end - tail < case["min_tail_samples"] and end - tail <= case["chunk_samples"]
    if unfolded and len(spans) == len(expected) > 1:
        # A tail that could not be folded may take samples from the span before it.
        begin, cut = expected[-2][0], spans[-1][0]
        if max(begin + 1, end - case["max_samples"]) <= cut <= tail:
            expected[-2:] = (begin, cut), (cut, end)
    same(expected, spans)


op = Op(
    capped_spans,
    group="Chunk spans",
    cases=fixtures.CLIPS,
    read=results.spans,
    compare=_compare,
    sibling=fixtures.sibling,
    independent=("max_samples", "min_tail_samples", "num_samples"),
    workloads=fixtures.WORKLOADS,
    picture="spans",
)

op.matches("matches-reference", "A short tail joins the span before it only if the two fit.")


@op.must("no-span-is-over-the-cap", cases=fixtures.FIXED)
def no_span_is_over_the_cap(call: Call, case: Case) -> None:
    """No span is longer than the encoder takes."""
    cap = case["max_samples"]
    for index, (begin, end) in enumerate(call(**case)):
        at = f"result[{index}]"
        require(end - begin <= cap, "a span is too long", at=at, expected=cap, actual=end - begin)


@op.must("tiles-the-clip", cases=fixtures.FIXED)
def tiles_the_clip(call: Call, case: Case) -> None:
    """Spans hold each sample once, so a tail that does not fit is not dropped."""
    require_tiling(call(**case), case["num_samples"], "span")


op.matches("exact-on-long-clips", "Spans are exact past 2^24 and 2^31 samples.", fixtures.LONG)
op.sweep("every-length", "Every short length, tail and cap gets right spans.", fixtures.sweeps)
op.refuses("refuses-chunk-over-cap", "A chunk over the cap is refused.", fixtures.BAD, "should")
