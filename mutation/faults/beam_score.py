"""Faults in `beam_score`."""

from collections.abc import Callable

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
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
from portproof.reference.beam_score import beam_score as right

#: Each takes the generated lengths and the penalties, as float64.
_DIVISORS: dict[str, Callable[[Array, Array], Array]] = {
    "exp-of-log-in-float32": lambda n, p: np.exp(
        p.astype(np.float32) * np.log(n, dtype=np.float32)
    ),
    "epsilon-in-the-divisor": lambda n, p: n**p + 1e-9,
    "int32-whole-powers": lambda n, p: np.where((p > 0) & (p % 1 == 0), n**p % 2**32, n**p),
    "table-of-8192-lengths": lambda n, p: n.clip(max=8192) ** p,
    "near-one-is-one": lambda n, p: n ** np.where(abs(p - 1) < 1e-3, 1, p),
}


def _score(
    flaw: str, cum_log_probs: Array, lengths: Array, prompt_lengths: Array, length_penalties: Array
) -> Array:
    generated = (lengths - prompt_lengths[:, None]).astype(np.float64)
    divisor = _DIVISORS[flaw](generated, length_penalties[:, None].astype(np.float64))
    with np.errstate(all="ignore"):
        return np.asarray(cum_log_probs / divisor, np.float32)


FAULTS: dict[str, Fault] = {
    **variants(_score, " ".join(_DIVISORS)),
    "prompt-is-counted": given(right, prompt_lengths=np.zeros_like),
    "zero-penalty-means-default": given(right, length_penalties=lambda p: np.where(p == 0, 1, p)),
    "negative-penalty-clamped": given(right, length_penalties=lambda p: p.clip(0)),
    "float16-penalties": given(right, length_penalties=via(np.float16)),
    "uint16-prompts": given(right, prompt_lengths=via(np.uint16)),
    "clamped-at-minus-1e9": giving(right, lambda scores: scores.clip(-1e9)),
    "first-penalty-for-all": given(right, length_penalties=first),
    "one-warp-of-lengths": given(right, lengths=wrapped(32, 1)),
    "one-block-of-requests": giving(right, only(1024)),
    "ignores-strides": given(right, cum_log_probs=as_dense),
    "stale-penalties": stale(right, "length_penalties"),
    "divides-in-place": overwriting(right, "cum_log_probs", lambda _, result: result),
    "memo-ignores-the-log-probs": memoised_without(right, "cum_log_probs"),
}
