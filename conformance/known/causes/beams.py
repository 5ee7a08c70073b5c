"""A length penalty that counts the prompt."""

from __future__ import annotations

from typing import Any

import numpy as np

from portproof.reference.beam_score import beam_score


def counts_the_prompt(actual: Any, cum_log_probs: Any, lengths: Any, length_penalties: Any) -> bool:
    """Whether the scores are those of beams whose prompts had been generated too, to within the
    8 ulps that the op allows."""
    scores = beam_score(cum_log_probs, lengths, np.zeros(len(lengths), np.int32), length_penalties)
    near = np.abs(actual - scores) <= 8 * np.spacing(np.abs(scores))
    return actual.shape == scores.shape and bool(near.all())
