"""A beam is filled from another request's memory, or from past the array's end, with no error."""

from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "gather-tree-op-trusts-indices",
    "The torch op `gather_tree` reads out of bounds on a bad parent or length",
    "tensorrt-llm",
    grade="invalid-input",
    model="Beam search",
)


def indices_out_of_range(
    parent_ids: Any, lengths: Any, prompt_lengths: Any, finished_lengths: Any, finished_counts: Any
) -> bool:
    """Whether a parent is no slot, or a live or finished beam has a length that none can."""
    _, width, steps = parent_ids.shape
    counted = np.arange(2 * width) < finished_counts[:, None]
    live, finished = (
        (n <= prompt_lengths[:, None]) | (n > steps) for n in (lengths, finished_lengths)
    )
    return bool(
        ((parent_ids < 0) | (parent_ids >= width)).any() or live.any() or finished[counted].any()
    )


KNOWN = [
    Known(
        "gather_tree.refuses-bad-indices",
        entry="kernel",
        case="a parent of W",
        region=indices_out_of_range,
        kind=["wrong", "raised", "crashed"],
        symptom=lambda message: (
            "answered, not refused" in message
            or "out of bounds" in message
            or "illegal memory access" in message
        ),
    ),
]
