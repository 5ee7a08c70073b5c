"""Faults in `backtrack_beams`."""

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
    deriving,
    first,
    given,
    giving,
    memoised_without,
    only,
    overwriting,
    stale,
    variants,
    via,
    whole_vectors,
    wrapped,
)
from portproof.reference.backtrack_beams import backtrack_beams as right


def _beams(flaw: str, step_ids: Array, parent_ids: Array, lengths: Array, end_ids: Array) -> Array:
    ids = right(step_ids, parent_ids, lengths, np.full_like(end_ids, -1))
    ends, steps = end_ids[:, None, None], np.arange(ids.shape[2])
    is_end = (step_ids if flaw == "scans-before-backtracking" else ids) == ends
    if flaw == "compares-uint16":
        is_end = (ids - ends) % 2**16 == 0
    if flaw == "first-step-not-scanned":
        is_end[..., 0] = False
    if flaw == "zero-is-no-end-id":
        is_end &= ends != 0
    last_end = np.maximum.accumulate(np.where(is_end, steps, -1), axis=2)
    tile = {"end-forgotten-after-a-warp": 32, "end-forgotten-after-a-block": 1024}.get(flaw, 2**30)
    return np.where((last_end >= steps // tile * tile) | (ids == -1), ends, ids)


def _restarting(parent_ids: Array, tile: int = 2048) -> Array:
    parents = parent_ids.copy()
    parents[..., tile::tile] = np.arange(parents.shape[1])[:, None]
    return parents


FAULTS: dict[str, Fault] = {
    **variants(
        _beams,
        """scans-before-backtracking compares-uint16 first-step-not-scanned zero-is-no-end-id
        end-forgotten-after-a-warp end-forgotten-after-a-block""",
    ),
    "uint16-ids": giving(right, via(np.uint16)),
    "uint8-parents": given(right, parent_ids=via(np.uint8)),
    "int16-lengths": given(right, lengths=lambda lengths: via(np.int16)(lengths).clip(1)),
    "slot-lost-between-tiles": given(right, parent_ids=_restarting),
    "first-length-for-all": given(right, lengths=first),
    "one-warp-of-end-ids": given(right, end_ids=wrapped(32)),
    "one-block-of-beams": giving(right, only(1024, 1)),
    "one-block-of-requests": giving(right, only(1024)),
    "ragged-length": giving(right, whole_vectors(4)),
    "ignores-strides": given(right, step_ids=as_dense),
    "stale-parents": stale(right, "parent_ids"),
    "backtracks-in-place": overwriting(right, "step_ids", lambda _, result: result),
    "memo-ignores-the-end-ids": memoised_without(right, "end_ids"),
    "memo-ignores-the-parents": memoised_without(right, "parent_ids"),
    "wide-beams-have-short-tiles": given(
        right, parent_ids=lambda p: _restarting(p, 256) if p.shape[1] > 32 else p
    ),
    "zero-means-unwritten": deriving(
        right, step_ids=lambda c: np.where(c.step_ids, c.step_ids, c.end_ids[:, None, None])
    ),
}
