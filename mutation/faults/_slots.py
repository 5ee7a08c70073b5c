"""Faults that the ops with `batch_slots` share."""

from typing import Any

import numpy as np

from mutation.faults._kinds import Array, Fault, deriving, given, giving, only, stale, via


def by_request(right: Fault, name: str) -> Fault:
    """One buffer is indexed by the request's number, and not by its slot."""

    def misread(case: Any) -> Array:
        buffer: Array = getattr(case, name).copy()
        buffer[case.batch_slots] = buffer[: len(case.batch_slots)].copy()
        return buffer

    return deriving(right, **{name: misread})


def by_slot(right: Fault) -> dict[str, Fault]:
    """Ways to lose track of the requests. The op returns its ids first, and then its lengths."""
    return {
        "slots-in-order": given(right, batch_slots=np.sort),
        "uint8-slots": given(right, batch_slots=via(np.uint8)),
        "stale-slots": stale(right, "batch_slots"),
        "one-block-of-requests": giving(right, only(1024), part=1),
        "uint16-ids": giving(right, via(np.uint16), part=0),
    }
