"""For upstream code that scores one beam at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from portproof.adapters.backend import Function
from portproof.adapters.helpers.supplies import copies, one_by_one

_LOOPS = "the adapter hands upstream one beam's numbers at a time"
#: What `each_beam` supplies.
EACH_BEAM = copies(_LOOPS) | one_by_one(_LOOPS)


def each_beam(score: Callable[[float, int, int, float], float]) -> Function:
    """The op `beam_score`, from a function of one beam's four numbers."""

    def beam_score(
        cum_log_probs: Any, lengths: Any, prompt_lengths: Any, length_penalties: Any
    ) -> Any:
        scores = np.frompyfunc(score, 4, 1)(
            cum_log_probs, lengths, prompt_lengths[:, None], length_penalties[:, None]
        )
        return scores.astype(np.float32)

    return beam_score
