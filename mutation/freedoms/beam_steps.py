"""Other right answers to `beam_step`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np


def _step(eager: bool, log_probs: Any, cum_log_probs: Any, end_ids: Any) -> Any:
    """Ranks in float64, with the last of a tie first. An ending is set aside if it is among its
    beam's best 2W, as in vLLM, or else if it beats a beam that goes on, as in SGLang."""
    requests, width, vocabulary = log_probs.shape
    if cum_log_probs.shape != (requests, width) or end_ids.shape != (requests,):
        raise ValueError("the shapes disagree")
    scores = cum_log_probs.astype(np.float64)[:, :, None] + log_probs
    ends = np.arange(requests), slice(None), end_ids
    ending = scores[ends]
    better = (scores > ending[:, :, None]).sum(axis=2)
    scores[ends] = -np.inf
    flat = scores.reshape(requests, -1)
    places = np.argsort(flat, kind="stable")[:, ::-1][:, :width]
    best = np.take_along_axis(flat, places, 1)
    aside = better < 2 * width if eager else ending > best[:, -1:]
    finished = np.where(aside, ending, -np.inf).astype(np.float32)
    return places % vocabulary, places // vocabulary, best.astype(np.float32), finished


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "beam_step__ends_eagerly": partial(_step, True),
    "beam_step__ends_what_beats_a_live_beam": partial(_step, False),
}
