"""Speculative sampling, with its random draws as inputs."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(
    draft_ids="S D",
    draft_lengths="S",
    draft_probs="S D V",
    target_probs="S D+1 V",
    accept_draws="S D",
    sample_draws="S",
    batch_slots="B",
)
def accept_draft_logits(
    draft_ids: NDArray[np.int32],
    draft_lengths: NDArray[np.int32],
    draft_probs: NDArray[np.floating[Any]],
    target_probs: NDArray[np.floating[Any]],
    accept_draws: NDArray[np.float32],
    sample_draws: NDArray[np.float32],
    batch_slots: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Accept or reject sampled draft tokens, such that the output follows the target model.

    The buffers have S slots, room for D draft tokens and a vocabulary of V. `batch_slots`, int32
    `[B]`, names the slot of each request. Both tables of probabilities are float32, or both
    float16, and each row adds up to 1 but for rounding. Draws are float32 and lie in `[0, 1)`.

    | argument | shape | holds |
    |---|---|---|
    | `draft_ids` | int32 `[S, D]` | the draft: tokens with q > 0, or the placeholder −1 |
    | `draft_lengths` | int32 `[S]` | how many of those count, from 0 to D |
    | `draft_probs` | `[S, D, V]` | q, which each draft token was drawn from; zeros for a −1 |
    | `target_probs` | `[S, D+1, V]` | p, the target's distribution after 0, 1, ... draft tokens |
    | `accept_draws` | `[S, D]` | one draw for each draft token |
    | `sample_draws` | `[S]` | the draw for the one token that is sampled |

    Returns `(ids, lengths)`, int32 `[B, D+1]` and `[B]`, in the order of `batch_slots`. For a
    request with n draft tokens:

    1. In turn, accept each draft token while `draw < p / q`, for that token's p and q. So a token
       with p = 0 is never accepted, even on a draw of 0, and one with p ≥ q always is. A −1 is
       never accepted.
    2. At the first rejection the weights are `max(p − q, 0)`, from that position's rows. If all n
       are accepted, they are `target_probs[n]`.
    3. Sample the first token, by id, at which the running sum of the weights exceeds
       `sample_draw × total`. A token of weight 0 is never sampled, even on a draw of 0, or on one
       so near 1 that rounding leaves no such token: take the last of positive weight then.
    4. The result is the accepted tokens and then the sampled one: between 1 and n + 1 in all.

    If rounding in the tables leaves no positive weight after a rejection, any token with p > 0 may
    be sampled. The reference takes p for the weights.

    A port may round `p / q` and `p − q` to the tables' dtype. It adds in float32 or wider, in any
    order, and may normalise first. A draw that lies within the error bound of that arithmetic from
    a threshold may fall on either side.

    B, D and V are at least 1. Slots are distinct, lie in `[0, S)` and come in any order. Slots that
    no request names, and all that lies past a request's n draft tokens and n + 1 target rows, may
    hold anything, NaN too. The result's ids past a request's length are unspecified. A model
    that overflows gives a target row of NaN. That should be refused, or give ids under V.

    A backend that cannot take these draws may offer either of two facets, or both:

    - `accept_draft_logits_sampled` makes its own draws, independently for each request. It takes an
      integer `seed` in place of `accept_draws` and `sample_draws`, and returns `(ids, lengths)`.
    - `accept_draft_logits_lengths` takes `accept_draws` but not `sample_draws`, and returns the
      lengths alone. It suits a sampler that picks its last token by other means.
    """
    ids = np.full((len(batch_slots), target_probs.shape[1]), -1, np.int32)
    lengths = np.zeros(len(batch_slots), np.int32)
    for request, slot in enumerate(batch_slots):
        p, q, drafted = target_probs[slot], draft_probs[slot], draft_lengths[slot]
        step = 0
        while step < drafted:
            token, draw = draft_ids[slot, step], float(accept_draws[slot, step])
            if token == -1 or not draw * float(q[step, token]) < float(p[step, token]):
                break
            ids[request, step] = token
            step += 1
        weights = p[step].astype(np.float64)
        if step < drafted and (p[step] > q[step]).any():
            weights = np.maximum(weights - q[step], 0)
        sums = np.cumsum(weights)
        ids[request, step] = np.argmax(sums > float(sample_draws[slot]) * sums[-1])
        lengths[request] = step + 1
    return ids, lengths
