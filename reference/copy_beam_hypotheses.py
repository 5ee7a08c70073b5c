"""A snapshot of the buffers that hold a beam search's finished hypotheses."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(
    cum_log_probs="B W",
    finished_ids="B 2W L",
    finished_log_probs="B 2W L",
    finished_lengths="B 2W",
    finished_cum_log_probs="B 2W",
    finished_scores="B 2W",
    finished_counts="B",
    min_scores="B",
    done="B",
)
def copy_beam_hypotheses(
    finished_ids: NDArray[np.int32],
    finished_log_probs: NDArray[np.float32],
    finished_lengths: NDArray[np.int32],
    finished_cum_log_probs: NDArray[np.float32],
    finished_scores: NDArray[np.float32],
    finished_counts: NDArray[np.int32],
    min_scores: NDArray[np.float32],
    done: NDArray[np.bool_],
    cum_log_probs: NDArray[np.float32],
) -> tuple[NDArray[Any], ...]:
    """Copy the nine buffers of a beam search, and return the copies in the arguments' order.

    A streaming server ranks a snapshot of its beams while the search goes on in the originals.
    For B requests, W beams and L steps, each at least 1:

    | shape | int32 | float32 | bool |
    |---|---|---|---|
    | `[B, 2W, L]` | `finished_ids` | `finished_log_probs` | |
    | `[B, 2W]` | `finished_lengths` | `finished_cum_log_probs`, `finished_scores` | |
    | `[B]` | `finished_counts` | `min_scores` | `done` |
    | `[B, W]` | | `cum_log_probs` | |

    - Every element is copied bit for bit: NaN payloads, the sign of a zero and subnormals too.
    - No value has a meaning here. Slots past a count, steps past a length and requests that are
      done are copied like the rest.
    - No copy shares storage with an argument or with another copy.
    """
    buffers = (
        finished_ids,
        finished_log_probs,
        finished_lengths,
        finished_cum_log_probs,
        finished_scores,
        finished_counts,
        min_scores,
        done,
        cum_log_probs,
    )
    return tuple(buffer.copy() for buffer in buffers)
