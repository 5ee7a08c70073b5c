"""The score by which beams are ranked."""

from __future__ import annotations

from typing import Any


def beam_score(
    xp: Any, cum_log_probs: Any, lengths: Any, prompt_lengths: Any, length_penalties: Any
) -> Any:
    generated = xp.asarray(lengths - prompt_lengths[:, None], dtype=xp.float32)
    return cum_log_probs / generated ** length_penalties[:, None]
