from __future__ import annotations

from portproof.conformance.known import Known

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
