"""Other right answers to the ops that accept draft tokens. Ids past a length are garbage."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.accept_draft_ids import accept_draft_ids

Array = NDArray[Any]
_GARBAGE = np.array([2**31 - 1, 0, -(2**31), 2, -1, 1, 5], np.int32)


def _with_garbage(ids: Array, lengths: Array, *rest: Array) -> tuple[Array, ...]:
    counted = np.arange(ids.shape[1]) < lengths[:, None]
    return np.where(counted, ids, np.resize(_GARBAGE, ids.shape)), lengths, *rest


def _accept_paths(untested: str, batch_slots: Array, **buffers: Array) -> tuple[Array, ...]:
    """`untested` names the paths whose last token is not tested for the end id."""
    draft, target, paths, end_ids = (
        buffers[name][batch_slots] for name in ("draft_ids", "target_ids", "paths", "end_ids")
    )
    each, present = np.arange(len(paths)), paths >= 0
    tokens = target[each[:, None, None], paths]
    reached = present.copy()
    reached[..., 1:] &= draft[each[:, None, None], paths[..., 1:].clip(1) - 1] == tokens[..., :-1]
    reached = np.logical_and.accumulate(reached, axis=2)
    is_end = reached & (tokens == end_ids[:, None, None])
    if untested != "none":
        is_end[..., -1] = False
    if untested == "all":
        is_end[..., :-1] &= present[..., 1:]
    lengths = (reached & ~np.logical_or.accumulate(is_end, axis=2)).sum(axis=2)
    best = np.where(present[..., 0], lengths, -1).argmax(axis=1)
    return _with_garbage(tokens[each, best], lengths[each, best], best, is_end[each, best].any(1))


def _normalised_first(weights: Array, draw: Any) -> Any:
    """The total is added from the last token down, and the running sum one by one."""
    return np.cumsum(weights / np.cumsum(weights[::-1])[-1]) > draw


def _in_blocks(weights: Array, draw: Any) -> Any:
    """A scan of each 32 tokens, plus a scan of the blocks' totals."""
    blocks = np.pad(weights, (0, -len(weights) % 32)).reshape(-1, 32).cumsum(axis=1)
    blocks[1:] += blocks[:, -1].cumsum()[:-1, None]
    return blocks.ravel()[: len(weights)] > draw * weights.sum()


def _by_a_race(weights: Array, rng: np.random.Generator) -> Any:
    speeds = weights / rng.exponential(size=len(weights))
    return speeds == speeds.max()


def _accept_logits(narrow: bool, passed: Callable[[Array, Any], Any], **case: Any) -> Any:
    """With `narrow`, `p / q` and `p − q` are rounded to the tables' dtype."""
    slots, dtype = case["batch_slots"], case["target_probs"].dtype if narrow else np.float32
    ids = np.zeros((len(slots), case["target_probs"].shape[1]), np.int32)
    lengths = np.zeros(len(slots), np.int32)
    for request, slot in enumerate(slots):
        p, q = case["target_probs"][slot].astype(dtype), case["draft_probs"][slot].astype(dtype)
        step, weights = 0, None
        for token in case["draft_ids"][slot, : case["draft_lengths"][slot]]:
            draw, own_p, own_q = case["accept_draws"][slot, step], p[step, token], q[step, token]
            if token == -1 or not (draw < own_p / own_q if narrow else draw * own_q < own_p):
                weights = np.maximum(p[step] - q[step], 0)
                break
            ids[request, step], step = token, step + 1
        if weights is None:
            weights = p[step]
        if weights.any():
            over = passed(weights.astype(np.float32), case["sample_draws"][slot]) & (weights > 0)
            token = over.argmax() if over.any() else np.flatnonzero(weights)[-1]
        else:
            token = np.flatnonzero(p[step])[-1]
        ids[request, step], lengths[request] = token, step + 1
    return _with_garbage(ids, lengths)


def _sampled(seed: int, **case: Array) -> Any:
    # The fixtures draw their drafts from this seed too, so it is given a stream of its own.
    rng, shape = np.random.default_rng([seed, 1]), case["draft_ids"].shape
    draws = {"accept_draws": rng.random(shape, np.float32), "sample_draws": [rng] * shape[0]}
    return _accept_logits(False, _by_a_race, **case, **draws)


def _lengths(**case: Array) -> Any:
    draws = np.zeros(len(case["draft_ids"]), np.float32)
    return _accept_logits(True, _in_blocks, **case, sample_draws=draws)[1]


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "accept_draft_ids__garbage_tails": lambda **case: _with_garbage(*accept_draft_ids(**case)),
    "accept_draft_paths__tests_every_token": partial(_accept_paths, "none"),
    "accept_draft_paths__spares_full_paths": partial(_accept_paths, "full"),
    "accept_draft_paths__spares_every_path": partial(_accept_paths, "all"),
    "accept_draft_logits__narrow": partial(_accept_logits, True, _normalised_first),
    "accept_draft_logits_lengths__narrow": _lengths,
    "accept_draft_logits__in_blocks": partial(_accept_logits, False, _in_blocks),
    "accept_draft_logits_sampled__in_blocks": _sampled,
}
