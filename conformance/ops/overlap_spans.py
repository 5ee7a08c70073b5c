"""What `overlap_spans` must do."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import require, same
from portproof.conformance.ops._spans import require_tiling
from portproof.fixtures import overlap_spans as fixtures
from portproof.fixtures.case import Case
from portproof.reference.overlap_spans import overlap_spans

op = Op(
    overlap_spans,
    group="Chunk spans",
    cases=fixtures.CLIPS,
    read=results.spans,
    picture="spans",
    workloads=fixtures.WORKLOADS,
)
_CLIPS = replace(fixtures.CLIPS, draws=20)


class Stride(NamedTuple):
    begin: int
    end: int
    trim_left: int
    trim_right: int
    is_last: bool


def _strides(answer: Any) -> list[Stride]:
    rows = [results.items(row, "a sequence of rows") for row in results.items(answer)]
    if any(len(row) != len(Stride._fields) for row in rows):
        raise results.nonsense(answer, f"a sequence of [{', '.join(Stride._fields)}]")
    return [Stride._make([*results.counts(row[:-1]), results.bools(row[-1]).all()]) for row in rows]


op.matches(
    "matches-reference",
    "A span starts every chunk − overlap samples, up to the first that reaches the end.",
)


@op.must("reaches-the-end-once", cases=_CLIPS)
def reaches_the_end_once(call: Call, case: Case) -> None:
    """The last span, and no other, ends at the end of the clip."""
    samples, ends = case["num_samples"], [end for _, end in call(**case)]
    reached = ends[-1] if ends else 0
    require(
        reached == samples, "the spans do not end with the clip", expected=samples, actual=reached
    )
    require(samples not in ends[:-1], "a span follows one that reached the end", actual=ends)


@op.must("trimmed-spans-tile-the-clip", cases=_CLIPS, facet="strides", read=_strides)
def trimmed_spans_tile_the_clip(call: Call, case: Case) -> None:
    """What is kept of each span after trimming tiles the clip, and neither end of it is trimmed."""
    strides = call(**case)
    for index, span in enumerate(strides):
        trims = span.trim_left, span.trim_right
        require(min(trims) >= 0, "a trim is negative", actual=trims, at=f"result[{index}]")
    kept = [(span.begin + span.trim_left, span.end - span.trim_right) for span in strides]
    require_tiling(kept, case["num_samples"], "trimmed span")
    same(overlap_spans(**case), [(span.begin, span.end) for span in strides], "spans")


@op.must("marks-the-last-span", cases=_CLIPS, facet="strides", read=_strides)
def marks_the_last_span(call: Call, case: Case) -> None:
    """The last span, and no other, is marked as the last."""
    marks = [bool(span.is_last) for span in call(**case)]
    require(marks or not case["num_samples"], "there is no span", actual=marks)
    same([index == len(marks) - 1 for index in range(len(marks))], marks, "is_last")


op.matches("empty-clip", "An empty clip gives no span.", fixtures.EMPTY)
op.matches("exact-on-long-clips", "Spans are exact past 2^24 and 2^31 samples.", fixtures.LONG)
op.sweep("every-length", "Every length in a dense sweep gets the right spans.", fixtures.sweeps)
op.refuses("refuses-full-overlap", "An overlap of a whole chunk or more is refused.", fixtures.BAD)
