"""The score by which beams are ranked."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(cum_log_probs="B W", lengths="B W", prompt_lengths="B", length_penalties="B")
def beam_score(
    cum_log_probs: NDArray[np.float32],
    lengths: NDArray[np.int32],
    prompt_lengths: NDArray[np.int32],
    length_penalties: NDArray[np.float32],
) -> NDArray[np.float32]:
    """Each beam's `cum_log_prob / (length − prompt_length) ** length_penalty`.

    `cum_log_probs` (float32) and `lengths` (int32) are `[B, W]`. `prompt_lengths` (int32) and
    `length_penalties` (float32) are `[B]`. Returns float32 `[B, W]`. Each score may be off by
    8 float32 ulps, the distance within which `gather_tree` takes scores as tied.

    A length includes the prompt, and `0 ≤ prompt_length < length`. Whether it includes an end id
    is the caller's choice. Log-probs are finite, and `|length_penalty| ≤ 4`: it may be zero or
    negative.
    """
    generated = (lengths - prompt_lengths[:, None]).astype(np.float64)
    penalty = generated ** length_penalties[:, None].astype(np.float64)
    scores: NDArray[np.float32] = (cum_log_probs.astype(np.float64) / penalty).astype(np.float32)
    return scores
