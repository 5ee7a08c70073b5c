"""The snapshot of a beam search's buffers."""

from __future__ import annotations

from typing import Any


def copy_beam_hypotheses(
    xp: Any,
    finished_ids: Any,
    finished_log_probs: Any,
    finished_lengths: Any,
    finished_cum_log_probs: Any,
    finished_scores: Any,
    finished_counts: Any,
    min_scores: Any,
    done: Any,
    cum_log_probs: Any,
) -> list[Any]:
    pool = finished_ids, finished_log_probs, finished_lengths, finished_cum_log_probs
    rest = finished_scores, finished_counts, min_scores, done, cum_log_probs
    return [xp.copy(buffer) for buffer in (*pool, *rest)]
