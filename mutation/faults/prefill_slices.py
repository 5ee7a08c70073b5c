"""Faults in `prefill_slices`.

After TensorRT-LLM#12944 (an item that is not one run) and #6843, and sglang#6355 (a cached prefix).
"""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Fault,
    cached,
    given,
    giving,
    variants,
    via,
)
from portproof.reference.prefill_slices import prefill_slices as right


def _slices(flaw: str, items: Any, start: int, length: int) -> list[tuple[int, int, int]]:
    slices: list[tuple[int, int, int]] = []
    before = 0
    stop = start + length + (flaw == "chunk-is-closed")
    for number, runs in enumerate(items):
        if flaw == "text-takes-rows":
            runs = [(runs[0][0], runs[-1][1])]
        if flaw == "first-two-runs":
            runs = runs[:2]
        low, high = (
            sum(min(end, at) - begin for begin, end in runs if begin < at) for at in (start, stop)
        )
        total = sum(end - begin for begin, end in runs)
        if (
            flaw == "stops-at-an-item-with-no-rows"
            and low == high
            and runs[0][0] < stop
            and start < runs[-1][1]
        ):
            break
        if flaw == "skips-an-item-begun-before" and runs[0][0] < start:
            continue
        if flaw == "stops-at-the-first-cached-item" and runs[-1][1] <= start:
            break
        if flaw == "first-row-counts-text" and low < high:
            low, high = (row - low + max(0, start - runs[0][0]) for row in (low, high))
        if flaw == "starts-from-row-0":
            low, high = 0, high - low
        if low < high:
            shift = before * (flaw == "rows-count-through-the-items")
            name = len(slices) if flaw == "numbers-only-the-chunk-s-items" else number
            slices.append(
                (
                    name,
                    low + shift,
                    (total if flaw == "takes-the-rest-of-the-item" else high) + shift,
                )
            )
        before += total
    return slices


FAULTS: dict[str, Fault] = {
    **variants(
        _slices,
        """chunk-is-closed text-takes-rows first-two-runs stops-at-an-item-with-no-rows
        skips-an-item-begun-before stops-at-the-first-cached-item first-row-counts-text
        starts-from-row-0 rows-count-through-the-items numbers-only-the-chunk-s-items
        takes-the-rest-of-the-item""",
    ),
    "drops-single-rows": giving(right, lambda found: [s for s in found if s[2] - s[1] > 1]),
    "one-warp-of-items": given(right, items=lambda items: items[:32]),
    "int16-rows": giving(right, via(np.int16)),
    "cache-ignores-the-start": cached(right, lambda c: (repr(c.items), c.length)),
}
