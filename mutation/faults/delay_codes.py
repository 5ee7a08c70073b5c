"""Faults in `delay_codes`."""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    cached,
    deriving,
    given,
    giving,
    only,
    variants,
    via,
    wrapped,
)
from portproof.reference.delay_codes import delay_codes as right


def _delay(flaw: str, codes: Array, delays: Any, start_ids: Any, end_id: int | None) -> Array:
    frames, delayed = codes.shape[2], right(codes, delays, start_ids, end_id or 0)
    for row, delay in enumerate(delays):
        if flaw == "rolls-around":
            delayed[:, row, :delay] = delayed[:, row, delay : delay + frames].take(
                range(-delay, 0), -1, mode="wrap"
            )
        if flaw == "start-id-fills-the-end":
            delayed[:, row, delay + frames :] = start_ids[row]
        if flaw == "minus-one-means-unwritten" and end_id is not None:
            delayed[:, row][delayed[:, row] == -1] = end_id
    if flaw == "length-from-the-last-delay":
        delayed = delayed[:, :, : frames + delays[-1]]
    if end_id is None and flaw == "cuts-the-front":
        return delayed[:, :, -frames:]
    is_cut = not end_id if flaw == "zero-is-no-end-id" else end_id is None
    return delayed[:, :, :frames] if is_cut else delayed


FAULTS: dict[str, Fault] = {
    **variants(
        _delay,
        """rolls-around start-id-fills-the-end minus-one-means-unwritten
        length-from-the-last-delay cuts-the-front zero-is-no-end-id""",
    ),
    "first-start-id": given(right, start_ids=lambda ids: ids[:1] * len(ids)),
    "delays-count-up": given(right, delays=lambda delays: list(range(len(delays)))),
    "least-delay-is-zero": given(right, delays=lambda delays: [d - min(delays) for d in delays]),
    "delay-under-the-length": deriving(
        right, delays=lambda c: [min(d, c.codes.shape[2] - 1) for d in c.delays]
    ),
    "uint8-delays": given(right, delays=via(np.uint8)),
    "float32-codes": giving(right, via(np.float32)),
    "one-block-of-frames": giving(right, only(1024, 2)),
    "one-warp-of-codebooks": given(right, codes=wrapped(32, 1)),
    "cache-ignores-the-delays": cached(
        right, lambda c: (c.codes.shape, c.codes.tobytes(), *c.start_ids, c.end_id)
    ),
}
