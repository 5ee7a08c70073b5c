"""The classic gather tree: turning beam search's steps and parents into whole sequences."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(step_ids="B W L", parent_ids="B W L", lengths="B", end_ids="B")
def backtrack_beams(
    step_ids: NDArray[np.int32],
    parent_ids: NDArray[np.int32],
    lengths: NDArray[np.int32],
    end_ids: NDArray[np.int32],
) -> NDArray[np.int32]:
    """Follow each beam back through its parents.

    `step_ids`, `parent_ids` and the result are int32 `[B, W, L]`; `lengths` and `end_ids` are
    int32 `[B]`.

    - Beam w starts in slot w at step `length − 1`. The parent stored at step t names the slot at
      step t − 1.
    - Everything after a beam's first end id, and from `length` on, is the end id.
    - Every parent lies in `[0, W)`, and lengths lie in `[1, L]`. Ids are never negative. Steps from
      `length` on, and the parents of step 0, have no effect.
    """
    ids = np.empty(step_ids.shape, np.int32)
    for request, (length, end_id) in enumerate(zip(lengths, end_ids, strict=True)):
        steps, parents = step_ids[request].tolist(), parent_ids[request].tolist()
        for beam in range(len(steps)):
            tokens, slot = [], beam
            for step in reversed(range(length)):
                tokens.append(steps[slot][step])
                slot = parents[slot][step]
            tokens.reverse()
            kept = [*tokens, int(end_id)].index(int(end_id))
            ids[request, beam, :kept] = tokens[:kept]
            ids[request, beam, kept:] = end_id
    return ids
