"""Though `disable_chunked_mm_input` is set, an image that an earlier request brought is prefilled
in two steps. It takes a running engine to see that.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "vllm-splits-a-cached-item",
    "An item whose rows are in the encoder cache is split",
    "vllm",
    grade="unreachable",
    model="Chunked prefill",
)


KNOWN = [
    Known(
        "unsplit_chunk.splits-no-item",
        entry="cached-items",
        also=["unsplit_chunk.matches-reference", "unsplit_chunk.every-chunk"],
        case="ends on an item's first token",
        region=lambda start, budget, ranges: any(
            (start < begin < start + budget < end for begin, end in ranges)
        ),
        kind="wrong",
        symptom=lambda actual, budget: actual == budget,
    ),
]
