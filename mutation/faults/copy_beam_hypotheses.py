"""Faults in `copy_beam_hypotheses`."""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
    deriving,
    flushed,
    given,
    giving,
    memoised_without,
    only,
    overwriting,
    stale,
    via,
    whole_vectors,
)
from portproof.reference.copy_beam_hypotheses import copy_beam_hypotheses as right


def _flat(change: Fault) -> Fault:
    return lambda array: change(array.ravel()).reshape(array.shape)


def _counted(case: Any) -> Array:
    slots = np.arange(case.finished_lengths.shape[1])
    return np.where(slots < case.finished_counts[:, None], case.finished_lengths, 0)


def _shares_done(**case: Any) -> list[Array]:
    *head, _, last = right(**case)
    return [*head, case["done"], last]


FAULTS: dict[str, Fault] = {
    "shares-done": _shares_done,
    "one-nan-for-all": given(right, min_scores=lambda x: np.where(np.isnan(x), np.nan, x)),
    "quiets-nans": given(right, finished_scores=via(np.float64)),
    "loses-the-sign-of-zero": given(right, cum_log_probs=lambda x: np.where(x == 0, 0, x)),
    "flushes-subnormals": given(right, finished_cum_log_probs=flushed),
    "ids-through-float32": given(right, finished_ids=via(np.float32)),
    "uint8-counts": given(right, finished_counts=via(np.uint8)),
    "counted-slots-only": deriving(right, finished_lengths=_counted),
    "skips-done-requests": deriving(right, min_scores=lambda c: np.where(c.done, 0, c.min_scores)),
    "half-of-the-slots": given(right, finished_log_probs=lambda x: only(x.shape[1] // 2, 1)(x)),
    "ragged-ids": giving(right, _flat(whole_vectors(4)), part=0),
    "ragged-done": giving(right, whole_vectors(16), part=7),
    "one-block-of-requests": giving(right, only(1024), part=5),
    "grid-of-256-blocks": giving(right, _flat(only(256 * 1024)), part=1),
    "ignores-strides": given(right, finished_log_probs=as_dense),
    "stale-counts": stale(right, "finished_counts"),
    "resets-the-counts": overwriting(right, "finished_counts", lambda *_: 0),
    "memo-ignores-done": memoised_without(right, "done"),
}
