"""What `chunk_spans` must do."""

from __future__ import annotations

from dataclasses import replace

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.ops._spans import require_tiling
from portproof.fixtures import chunk_spans as fixtures
from portproof.fixtures.case import Case
from portproof.reference.chunk_spans import chunk_spans

op = Op(
    chunk_spans,
    group="Chunk spans",
    cases=fixtures.CLIPS,
    read=results.spans,
    picture="spans",
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "The spans are cut at the multiples of the chunk.")


@op.must("tiles-the-clip", cases=replace(fixtures.CLIPS, draws=20))
def tiles_the_clip(call: Call, case: Case) -> None:
    """Spans start at 0, end at the last sample, and neither overlap nor leave a gap."""
    require_tiling(call(**case), case["num_samples"], "span")


op.matches(
    "short-tail-folds",
    "A last span under the minimum tail joins the one before it, if there is one, and once only.",
    fixtures.TAILS,
)
op.matches("empty-clip", "An empty clip gives one empty span.", fixtures.EMPTY)
op.matches("exact-on-long-clips", "Spans are exact past 2^24 and 2^31 samples.", fixtures.LONG)
op.sweep("every-length", "Every length in a dense sweep gets the right spans.", fixtures.sweeps)
op.refuses(
    "refuses-bad-sizes", "A negative length or a chunk under 1 is refused.", fixtures.BAD, "should"
)
