"""Draft acceptance, for a whole batch at once and with no value read back on the way."""

from __future__ import annotations

from typing import Any

import numpy as np


def accept_draft_ids(
    xp: Any, draft_ids: Any, draft_lengths: Any, target_ids: Any, end_ids: Any, batch_slots: Any
) -> tuple[Any, Any]:
    ids = target_ids[batch_slots]
    heads = ids[:, :-1]
    goes_on = (heads == draft_ids[batch_slots]) & (heads != end_ids[batch_slots][:, None])
    return ids, xp.minimum(_leading(xp, goes_on), draft_lengths[batch_slots]) + 1


def accept_draft_paths(
    xp: Any, draft_ids: Any, target_ids: Any, paths: Any, end_ids: Any, batch_slots: Any
) -> tuple[Any, Any, Any, Any]:
    nodes, slots = paths[batch_slots], batch_slots[:, None, None]
    # Padding reads some token or other, and is masked.
    tokens = target_ids[slots, nodes]
    reached = nodes >= 0
    reached[:, :, 1:] &= draft_ids[slots, xp.maximum(nodes[:, :, 1:] - 1, 0)] == tokens[:, :, :-1]
    lengths = _leading(xp, reached & (tokens != end_ids[slots]))
    finished = lengths < _leading(xp, reached)
    best = xp.argmax(xp.where(reached[:, :, 0], lengths, -1), axis=1)
    each = xp.arange(len(batch_slots))
    return tokens[each, best], lengths[each, best], best, finished[each, best]


def accept_draft_logits(
    xp: Any,
    draft_ids: Any,
    draft_lengths: Any,
    draft_probs: Any,
    target_probs: Any,
    accept_draws: Any,
    sample_draws: Any,
    batch_slots: Any,
) -> tuple[Any, Any]:
    lengths = accept_draft_logits_lengths(
        xp, draft_ids, draft_lengths, draft_probs, target_probs, accept_draws, batch_slots
    )
    stops, depth = lengths - 1, draft_ids.shape[1]
    p = xp.asarray(target_probs[batch_slots, stops], dtype=xp.float32)
    q = draft_probs[batch_slots, xp.minimum(stops, depth - 1)]
    residual = xp.maximum(p - q, 0)
    rejected = (stops < draft_lengths[batch_slots]) & (residual > 0).any(axis=1)
    weights = xp.where(rejected[:, None], residual, p)
    sums = xp.cumsum(weights, axis=1)
    # A parallel scan need not rise steadily, so a token must have weight of its own.
    over = (weights > 0) & (sums > sample_draws[batch_slots][:, None] * sums[:, -1:])
    last = xp.argmax(xp.cumsum(weights > 0, axis=1), axis=1)
    sampled = xp.where(over.any(axis=1), xp.argmax(over, axis=1), last)
    padded = xp.concatenate([draft_ids[batch_slots], draft_ids[batch_slots, :1]], axis=1)
    return xp.where(xp.arange(depth + 1) < stops[:, None], padded, sampled[:, None]), lengths


def accept_draft_logits_lengths(
    xp: Any,
    draft_ids: Any,
    draft_lengths: Any,
    draft_probs: Any,
    target_probs: Any,
    accept_draws: Any,
    batch_slots: Any,
) -> Any:
    tokens, steps = draft_ids[batch_slots], xp.arange(draft_ids.shape[1])
    real = (steps < draft_lengths[batch_slots][:, None]) & (tokens >= 0)
    at = batch_slots[:, None], steps, xp.where(real, tokens, 0)
    with xp.errstate(invalid="ignore"):
        accepted = accept_draws[batch_slots] * draft_probs[at] < target_probs[at]
    return _leading(xp, real & accepted) + 1


def accept_draft_logits_sampled(
    xp: Any,
    draft_ids: Any,
    draft_lengths: Any,
    draft_probs: Any,
    target_probs: Any,
    batch_slots: Any,
    seed: int,
) -> tuple[Any, Any]:
    slots, depth = draft_ids.shape
    draws = xp.asarray(np.random.default_rng(seed).random((slots, depth + 1), np.float32))
    tables = draft_ids, draft_lengths, draft_probs, target_probs
    return accept_draft_logits(xp, *tables, draws[:, :depth], draws[:, depth], batch_slots)


def _leading(xp: Any, flags: Any) -> Any:
    """How many flags are true before the first false one, along the last axis."""
    return (xp.cumsum(~flags, axis=-1) == 0).sum(axis=-1)
