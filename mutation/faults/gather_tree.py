"""Faults in `gather_tree`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
    deriving,
    first,
    given,
    giving,
    memoised_without,
    only,
    overwriting,
    stale,
    variants,
    via,
    wrapped,
)
from portproof.reference.gather_tree import Beam, pools
from portproof.reference.gather_tree import gather_tree as right

#: What the beams are sorted by, in place of their scores.
_KEYS: dict[str, Callable[[float], Any]] = {
    "float16-scores": via(np.float16),
    "index-packed-into-the-score": lambda s: (np.float32(s).view(np.int32) | 255).view(np.float32),
    "ties-within-1e-6": lambda score: round(score, 6),
    "minus-1e9-is-the-lowest-score": lambda score: max(score, -1e9),
}


def _best(flaw: str, pool: list[Beam], end_id: int) -> list[Beam]:
    if flaw in _KEYS:
        return sorted(pool, key=lambda beam: _KEYS[flaw](beam.score))[::-1]
    if flaw == "a-tie-picks-one-beam-twice":
        by_score = {np.float32(beam.score): beam for beam in pool}
        return [by_score[np.float32(beam.score)] for beam in pool]
    cut = []
    for beam in pool:
        prompt = len(beam.ids) - len(beam.log_probs)
        after_end = np.logical_or.accumulate(beam.ids[prompt:] == end_id)
        tokens = np.where(after_end, end_id, beam.ids[prompt:])
        cut.append(beam._replace(ids=np.concatenate([beam.ids[:prompt], tokens])))
    return cut


def _gather(flaw: str, **case: Any) -> tuple[Array, ...]:
    ids, lengths, cum_log_probs, log_probs = right(**case)
    for request, pool in enumerate(pools(**case)):
        end_id = case["end_ids"][request]
        for rank, beam in enumerate(_best(flaw, pool, end_id)[: ids.shape[1]]):
            ids[request, rank] = end_id
            ids[request, rank, : len(beam.ids)] = beam.ids
            log_probs[request, rank, : len(beam.log_probs)] = beam.log_probs
            lengths[request, rank], cum_log_probs[request, rank] = len(beam.ids), beam.cum_log_prob
    return ids, lengths, cum_log_probs, log_probs


def _rescored(case: Any) -> Array:
    generated = (case.finished_lengths - case.prompt_lengths[:, None].astype(float)).clip(1)
    with np.errstate(all="ignore"):
        return np.asarray(case.finished_cum_log_probs / generated ** case.length_penalties[:, None])


FAULTS: dict[str, Fault] = {
    **variants(_gather, " ".join([*_KEYS, "a-tie-picks-one-beam-twice", "scans-for-end-ids"])),
    "rescores-finished-beams": deriving(right, finished_scores=_rescored),
    "a-full-pool-means-done": deriving(
        right, done=lambda c: c.finished_counts == c.lengths.shape[1]
    ),
    "done-is-ignored": given(right, done=np.zeros_like),
    "one-warp-of-finished-beams": given(right, finished_scores=wrapped(32, 1)),
    "first-penalty-for-all": given(right, length_penalties=first),
    "one-warp-of-end-ids": given(right, end_ids=wrapped(32)),
    "uint16-finished-ids": given(right, finished_ids=via(np.uint16)),
    "uint8-parents": given(right, parent_ids=lambda p: np.where(p > 0, p % 256, p)),
    "negative-parents-clamped": given(right, parent_ids=lambda parents: parents.clip(0)),
    "float16-log-probs": given(right, step_log_probs=via(np.float16)),
    "log-probs-of-4096-steps": giving(right, only(4096, 2), part=3),
    "ignores-strides": given(right, finished_ids=as_dense),
    "stale-prompt-lengths": stale(right, "prompt_lengths"),
    "sorts-lengths-in-place": overwriting(right, "lengths", lambda _, result: result[1]),
    "memo-ignores-the-penalties": memoised_without(right, "length_penalties"),
    "zero-means-unwritten": deriving(
        right, step_ids=lambda c: np.where(c.step_ids, c.step_ids, c.end_ids[:, None, None])
    ),
    "zero-log-prob-ends-the-row": giving(
        right, lambda x: x * np.logical_and.accumulate(x != 0, axis=2), part=3
    ),
    "log-probs-clamped-at-minus-100": giving(right, lambda x: x.clip(-100), part=3),
    "int8-counts": given(right, finished_counts=lambda counts: via(np.int8)(counts).clip(0)),
    "uint16-prompts": given(right, prompt_lengths=via(np.uint16)),
    "wide-beams-have-short-rows": giving(
        right, lambda x: only(256, 2)(x) if x.shape[1] > 32 else x, part=0
    ),
    "penalties-rounded-to-hundredths": given(right, length_penalties=lambda p: p.round(2)),
}
