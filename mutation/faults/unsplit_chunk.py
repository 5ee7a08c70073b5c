"""Faults in `unsplit_chunk`.

After vllm#52306 (a chunk that starts exactly on an item).
"""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Fault,
    given,
    giving,
    variants,
    via,
)
from portproof.reference.unsplit_chunk import unsplit_chunk as right


def _chunk(flaw: str, ranges: Any, start: int, budget: int) -> int:
    stop = start + budget
    for number, (begin, end) in enumerate(ranges):
        if flaw == "looks-at-the-next-item-alone" and number and ranges[number - 1][0] >= start:
            break
        if flaw == "stops-at-a-cached-item" and end <= start:
            break
        starts = start < begin if flaw == "splits-an-item-that-it-starts-on" else start <= begin
        starts |= flaw == "goes-back-to-a-split-item"
        splits = (
            begin < stop < end + (flaw == "an-exact-fit-does-not") - (flaw == "range-is-closed")
        )
        if starts and splits:
            taken = {
                "returns-the-position": begin,
                "takes-the-whole-item": end - start,
                "takes-at-least-one": max(1, begin - start),
                "zero-means-no-limit": begin - start or budget,
                "stops-one-early": max(0, begin - start - 1),
            }
            return int(taken.get(flaw, begin - start))
    return budget


FAULTS: dict[str, Fault] = {
    **variants(
        _chunk,
        """looks-at-the-next-item-alone stops-at-a-cached-item splits-an-item-that-it-starts-on
        goes-back-to-a-split-item an-exact-fit-does-not range-is-closed returns-the-position
        takes-the-whole-item takes-at-least-one zero-means-no-limit stops-one-early""",
    ),
    "one-warp-of-items": given(right, ranges=lambda ranges: ranges[:32]),
    "uint16-length": giving(right, via(np.uint16)),
}
