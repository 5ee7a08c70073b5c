"""Faults in `accept_draft_paths`."""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
    given,
    giving,
    memoised_without,
    stale,
    variants,
    via,
)
from mutation.faults._slots import by_request, by_slot
from portproof.reference.accept_draft_paths import accept_draft_paths as right


def _request(flaw: str, draft: Array, target: Array, paths: Array, end_id: int) -> tuple[Any, ...]:
    present = paths >= 0
    tokens, carried = target[paths], draft[(paths[:, 1:] - 1).clip(0)]
    matches = carried == tokens[:, :-1]
    if flaw == "compares-uint16":
        matches = (carried - tokens[:, :-1]) % 2**16 == 0
    reached = np.logical_and.accumulate(present & np.insert(matches, 0, True, axis=1), axis=1)
    is_end = reached & (tokens == end_id)
    if flaw == "root-not-tested-for-the-end":
        is_end[:, 0] = False
    lengths = (reached & ~np.logical_or.accumulate(is_end, axis=1)).sum(axis=1)
    finished = is_end.any(axis=1)
    merit = reached.sum(axis=1) if flaw == "longest-before-the-cut" else lengths
    if flaw == "finished-wins-a-tie":
        merit = 2 * merit + finished
    if flaw != "an-empty-row-can-win":
        merit = np.where(present[:, 0], merit, -1)
    if flaw == "stops-at-an-empty-row":
        merit = np.where(np.logical_and.accumulate(present[:, 0]), merit, -1)
    merit = merit[: {"one-warp-of-paths": 32, "one-block-of-paths": 1024}.get(flaw)]
    winners = np.flatnonzero(merit == merit.max())
    best = winners[(winners % 32).argmin() if flaw == "lowest-lane-wins-a-tie" else 0]
    ended = finished.any() if flaw == "any-path-finishes" else finished[best]
    return tokens[best], lengths[best], best, ended


def _accept(
    flaw: str, draft_ids: Array, target_ids: Array, paths: Array, end_ids: Array, batch_slots: Array
) -> list[Array]:
    rows = [_request(flaw, draft_ids[s], target_ids[s], paths[s], end_ids[s]) for s in batch_slots]
    return [np.array(column) for column in zip(*rows, strict=True)]


FAULTS: dict[str, Fault] = {
    **by_slot(right),
    **variants(
        _accept,
        """compares-uint16 root-not-tested-for-the-end longest-before-the-cut finished-wins-a-tie
        an-empty-row-can-win stops-at-an-empty-row one-warp-of-paths one-block-of-paths
        lowest-lane-wins-a-tie any-path-finishes""",
    ),
    "end-ids-by-request": by_request(right, "end_ids"),
    "uint8-nodes": given(right, paths=lambda paths: np.where(paths > 0, paths % 256, paths)),
    "int8-best-path": giving(right, via(np.int8), part=2),
    "ignores-strides": given(right, target_ids=as_dense),
    "stale-tree": stale(right, "paths"),
    "memo-ignores-the-paths": memoised_without(right, "paths"),
}
