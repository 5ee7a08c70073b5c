"""What `salm_tokens` must do."""

from __future__ import annotations

import ml_dtypes  # noqa: F401  Teaches NumPy the name "bfloat16".

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import same
from portproof.fixtures import salm_tokens as fixtures
from portproof.fixtures.case import Case
from portproof.reference.salm_tokens import salm_tokens, salm_tokens_batch

op = Op(
    salm_tokens,
    group="Token estimation",
    cases=fixtures.CLIPS,
    read=results.count,
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "The count is that of the encoder's passes over the clip.")
op.matches("at-least-one-token", "Even a clip under one frame has a token.", fixtures.SHORT)
op.matches(
    "adds-up-the-chunks",
    "Each chunk is counted alone. A chunk under 320 samples is raised, and such a tail is joined.",
    fixtures.CHUNKED,
)
op.matches("exact-on-long-clips", "The count is exact past 2^24 and 2^31 samples.", fixtures.LONG)
op.sweep("every-length", "Every length in a dense sweep gets the right count.", fixtures.sweeps)
op.refuses("refuses-bad-chunk", "A chunk under 1 is refused.", fixtures.BAD, "should")


@op.must("chunks-return-to-their-clip", cases=fixtures.BATCHES, facet="batch", read=results.items)
def chunks_return_to_their_clip(call: Call, case: Case) -> None:
    """The rows of a batch's chunks return to the right clip, in order, in the encoder's dtype."""
    clips = [results.floats(case["dtype"])(rows) for rows in call(**case)]
    same(salm_tokens_batch(**case), clips, "clips")
