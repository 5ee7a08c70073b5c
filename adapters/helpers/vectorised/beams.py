"""Beam backtracking, with every beam of the batch taking each step together."""

from __future__ import annotations

from typing import Any

from portproof.adapters.helpers.vectorised._checks import refuse_any


def backtrack_beams(xp: Any, step_ids: Any, parent_ids: Any, lengths: Any, end_ids: Any) -> Any:
    _, _, max_length = step_ids.shape
    within = xp.arange(max_length) < lengths[:, None, None]
    ids = xp.take_along_axis(step_ids, _slots(xp, parent_ids, within), axis=1)
    end = end_ids[:, None, None]
    return xp.where(within & (xp.cumsum(ids == end, axis=2) == 0), ids, end)


def gather_tree(
    xp: Any,
    step_ids: Any,
    parent_ids: Any,
    step_log_probs: Any,
    lengths: Any,
    cum_log_probs: Any,
    prompt_lengths: Any,
    end_ids: Any,
    length_penalties: Any,
    done: Any,
    finished_ids: Any,
    finished_log_probs: Any,
    finished_lengths: Any,
    finished_cum_log_probs: Any,
    finished_scores: Any,
    finished_counts: Any,
) -> tuple[Any, Any, Any, Any]:
    _, width, max_length = step_ids.shape
    steps, prompts = xp.arange(max_length), prompt_lengths[:, None]
    counted = xp.arange(width) < finished_counts[:, None]

    def pool(finished: Any, live: Any) -> Any:
        return xp.concatenate([finished[:, :width], live], axis=1)

    pool_lengths = pool(finished_lengths, lengths)
    bad_lengths = (pool_lengths <= prompts) | (pool_lengths > max_length)
    refuse_any(xp, bad_lengths & pool(counted, xp.ones_like(counted)), "a length is out of range")

    generated = (steps < lengths[:, :, None]) & (steps >= prompts[:, :, None])
    slots = _slots(xp, parent_ids % width, generated)
    followed = xp.take_along_axis(parent_ids, slots, axis=1)
    refuse_any(xp, generated & (followed % width != followed), "a parent is out of range")

    penalties = xp.asarray(lengths - prompts, dtype=xp.float32) ** length_penalties[:, None]
    scores = pool(
        xp.where(counted, finished_scores[:, :width], -xp.inf),
        xp.where(done[:, None], -xp.inf, cum_log_probs / penalties),
    )
    best = xp.argsort(-scores, axis=1)[:, :width]

    def best_rows(finished: Any, live: Any) -> Any:
        rows = pool(finished, xp.take_along_axis(live, slots, axis=1))
        return rows[xp.arange(len(rows))[:, None], best]

    best_lengths = xp.take_along_axis(pool_lengths, best, axis=1)
    ids = best_rows(finished_ids, step_ids)
    after_prompt = (steps + prompts[:, :, None]) % max_length
    return (
        xp.where(steps < best_lengths[:, :, None], ids, end_ids[:, None, None]),
        best_lengths,
        xp.take_along_axis(pool(finished_cum_log_probs, cum_log_probs), best, axis=1),
        xp.take_along_axis(best_rows(finished_log_probs, step_log_probs), after_prompt, axis=2),
    )


def _slots(xp: Any, parent_ids: Any, moves: Any) -> Any:
    """The slot of each beam at each step, `[B, W, L]`. Going back from its own slot at the last
    step, a beam follows a parent only where `moves` is true."""
    requests, width, max_length = shape = parent_ids.shape
    beams = requests * width
    first_beams = xp.arange(requests)[:, None, None] * width
    parents = (parent_ids + first_beams).reshape(beams, max_length).T
    moving = xp.broadcast_to(moves, shape).reshape(beams, max_length).T
    path, beam = [], xp.arange(beams)
    for step in reversed(range(max_length)):
        path.append(beam)
        beam = xp.where(moving[step], parents[step][beam], beam)
    return xp.stack(path[::-1], axis=1).reshape(shape) - first_beams
