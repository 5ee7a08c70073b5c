"""Though `disable_chunked_mm_input` is set, an item is prefilled in two steps, so its first tokens
cannot attend to its last. It takes a running engine to see that.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "vllm-splits-the-item-that-a-chunk-starts-on",
    "A chunk that starts exactly on an item splits it",
    "vllm",
    grade="unreachable",
    model="Chunked prefill",
    upstream="vllm#52306",
)


KNOWN = [
    Known(
        "unsplit_chunk.splits-no-item",
        also=["unsplit_chunk.matches-reference", "unsplit_chunk.every-chunk"],
        case="a prompt that opens with too long an item",
        region=lambda start, budget, ranges: any(
            (start == begin < start + budget < end for begin, end in ranges)
        ),
        kind="wrong",
        symptom=lambda actual, budget: actual == budget,
    ),
]
