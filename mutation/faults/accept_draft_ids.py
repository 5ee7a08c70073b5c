"""Faults in `accept_draft_ids`."""

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
    given,
    memoised_without,
    overwriting,
    variants,
)
from mutation.faults._slots import by_request, by_slot
from portproof.reference.accept_draft_ids import accept_draft_ids as right


def _accept(
    flaw: str,
    draft_ids: Array,
    draft_lengths: Array,
    target_ids: Array,
    end_ids: Array,
    batch_slots: Array,
) -> tuple[Array, Array]:
    draft, target = draft_ids[batch_slots], target_ids[batch_slots]
    drafted, ends = draft_lengths[batch_slots, None], end_ids[batch_slots, None]
    matches = draft == target[:, :-1]
    if flaw == "compares-uint16":
        matches = (draft - target[:, :-1]) % 2**16 == 0
    if flaw == "placeholder-matches":
        matches |= draft == -1
    if flaw == "placeholder-clamped-to-zero":
        matches = draft.clip(0) == target[:, :-1]
    matches &= (target[:, :-1] != ends) | (flaw == "zero-is-no-end-id") & (ends == 0)
    if flaw == "reads-one-past-an-empty-draft":
        drafted = drafted.clip(1)
    matches &= np.arange(draft.shape[1]) < drafted
    matches = matches[:, : {"one-ballot": 32, "one-64-bit-mask": 64}.get(flaw)]
    if flaw != "counts-matches-after-a-miss":
        matches = np.logical_and.accumulate(matches, axis=1)
    return target, matches.sum(axis=1) + 1


FAULTS: dict[str, Fault] = {
    **by_slot(right),
    **variants(
        _accept,
        """compares-uint16 placeholder-matches placeholder-clamped-to-zero zero-is-no-end-id
        reads-one-past-an-empty-draft one-ballot one-64-bit-mask counts-matches-after-a-miss""",
    ),
    "end-ids-by-request": by_request(right, "end_ids"),
    "no-end-id-becomes-zero": given(right, end_ids=lambda ends: ends.clip(0)),
    "ignores-strides": given(right, target_ids=as_dense),
    "clamps-placeholders-in-place": overwriting(
        right, "draft_ids", lambda c, _: c.draft_ids.clip(0)
    ),
    "memo-ignores-the-draft": memoised_without(right, "draft_ids"),
}
