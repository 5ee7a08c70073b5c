"""Faults in `undelay_codes`."""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    first,
    given,
    giving,
    only,
    stale,
    variants,
    via,
)
from portproof.reference.undelay_codes import undelay_codes as right


def _undelay(flaw: str, codes: Array, delays: Any) -> Array:
    frames = codes.shape[2] - (delays[-1] if flaw == "length-from-the-last-delay" else max(delays))
    if flaw == "no-delay-slices-to-nothing":
        frames = len(range(codes.shape[2])[: -max(delays)])
    frames -= flaw == "drops-the-last-frame"
    shifts = [max(delays) - d for d in delays] if flaw == "shifts-the-other-way" else delays
    rows = [np.roll(codes[:, row], -shift, 1)[:, :frames] for row, shift in enumerate(shifts)]
    return np.stack(rows, 1)


FAULTS: dict[str, Fault] = {
    **variants(
        _undelay,
        """length-from-the-last-delay no-delay-slices-to-nothing drops-the-last-frame
        shifts-the-other-way""",
    ),
    "sorted-delays": given(right, delays=sorted),
    "least-delay-is-zero": given(right, delays=lambda delays: [d - min(delays) for d in delays]),
    "clamps-special-ids": giving(right, lambda codes: codes.clip(min=0)),
    "uint16-codes": giving(right, via(np.uint16)),
    "float32-codes": giving(right, via(np.float32)),
    "first-request": given(right, codes=first),
    "one-block-of-frames": giving(right, only(1024, 2)),
    "stale-codes": stale(right, "codes"),
}
