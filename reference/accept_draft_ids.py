"""Greedy verification of a linear draft."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(draft_ids="S D", draft_lengths="S", target_ids="S D+1", end_ids="S", batch_slots="B")
def accept_draft_ids(
    draft_ids: NDArray[np.int32],
    draft_lengths: NDArray[np.int32],
    target_ids: NDArray[np.int32],
    end_ids: NDArray[np.int32],
    batch_slots: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Keep the target model's tokens for as long as the draft predicted them.

    The buffers have S slots and room for D draft tokens. `batch_slots` `[B]` names the slot of each
    request. All are int32.

    | argument | shape | holds |
    |---|---|---|
    | `draft_ids` | `[S, D]` | the draft. An id of −1 is a placeholder, which matches nothing |
    | `draft_lengths` | `[S]` | how many of those count, from 0 to D |
    | `target_ids` | `[S, D+1]` | the target's token, never negative, after 0, 1, ... draft tokens |
    | `end_ids` | `[S]` | the end id, or −1 for none |

    Returns `(ids, lengths)`, shaped `[B, D+1]` and `[B]`, in the order of `batch_slots`.

    A request with n draft tokens emits `target_ids[0]`, `target_ids[1]`, ... and stops after the
    first that differs from the draft token at its position, or is the end id, or is the bonus token
    `target_ids[n]`. That last token is counted, so a length lies between 1 and n + 1.

    B and D are at least 1. Slots are distinct, lie in `[0, S)` and come in any order. Slots that no
    request names, draft ids from n on and target ids past n may hold anything. The result's ids
    past a request's length are unspecified.
    """
    ids = np.full((len(batch_slots), target_ids.shape[1]), -1, np.int32)
    lengths = np.zeros(len(batch_slots), np.int32)
    for request, slot in enumerate(batch_slots):
        drafted = draft_lengths[slot]
        for step in range(drafted + 1):
            token = target_ids[slot, step]
            ids[request, step] = token
            lengths[request] = step + 1
            if step == drafted or token != draft_ids[slot, step] or token == end_ids[slot]:
                break
    return ids, lengths
