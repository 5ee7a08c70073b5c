"""Other right answers to the ops that score and rank beams."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.beam_score import beam_score
from portproof.reference.gather_tree import Beam, pools

Array = NDArray[Any]
_ULPS = 8


def _float32_score(
    cum_log_probs: Array, lengths: Array, prompt_lengths: Array, length_penalties: Array
) -> Any:
    generated = (lengths - prompt_lengths[:, None]).astype(np.float32)
    return cum_log_probs * (1 / generated ** length_penalties[:, None])


def _furthest_score(**case: Array) -> Array:
    """As far off as is allowed: alternate beams too high and too low."""
    scores = beam_score(**case)
    reach = _ULPS * np.spacing(np.abs(scores)).astype(np.float64)
    moved = (scores + reach * (-1) ** np.arange(scores.shape[1])).astype(np.float32)
    return np.where(np.abs(moved - scores) > reach, np.nextafter(moved, scores), moved)


def _by_float32_scores(pool: list[Beam], penalty: Any) -> list[Beam]:
    """Live beams are scored in float32, and the later of two that tie comes first."""

    def score(beam: Beam) -> Any:
        is_live = beam.score == beam.cum_log_prob / len(beam.log_probs) ** float(penalty)
        rounded = np.float32(beam.cum_log_prob) / np.float32(len(beam.log_probs)) ** penalty
        return rounded if is_live else beam.score

    return sorted(pool, key=score)[::-1]


def _worst_of_each_tie(pool: list[Beam], penalty: Any) -> list[Beam]:
    """Scores stay float64, and each run of beams that tie with its best comes worst first."""
    runs = [pool[:1]]
    for beam in pool[1:]:
        best = runs[-1][0].score
        ulp = float(np.spacing(np.float32(min(abs(best), abs(beam.score)))))
        if best - beam.score > _ULPS * ulp:
            runs.append([])
        runs[-1].append(beam)
    return [beam for run in runs for beam in reversed(run)]


def _gather_tree(rank: Callable[[list[Beam], Any], list[Beam]], **case: Array) -> tuple[Array, ...]:
    """The unspecified log-probs are garbage."""
    shape = case["step_ids"].shape
    ids = np.broadcast_to(case["end_ids"][:, None, None], shape).copy()
    log_probs = np.resize(np.array([np.nan, np.inf, 7, -1, 0], np.float32), shape)
    lengths, cum_log_probs = np.empty(shape[:2], np.int64), np.empty(shape[:2], np.float32)
    for request, pool in enumerate(pools(**case)):
        for place, beam in enumerate(rank(pool, case["length_penalties"][request])[: shape[1]]):
            ids[request, place, : len(beam.ids)] = beam.ids
            log_probs[request, place, : len(beam.log_probs)] = beam.log_probs
            lengths[request, place] = len(beam.ids)
            cum_log_probs[request, place] = beam.cum_log_prob
    return ids, lengths, cum_log_probs, log_probs


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "beam_score__float32_reciprocal": _float32_score,
    "beam_score__8_ulps_off": _furthest_score,
    "gather_tree__float32_scores": partial(_gather_tree, _by_float32_scores),
    "gather_tree__worst_of_each_tie": partial(_gather_tree, _worst_of_each_tie),
}
