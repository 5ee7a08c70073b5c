"""Faults in `accept_draft_logits`."""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    BFLOAT16,
    Array,
    Fault,
    given,
    memoised_without,
    variants,
    via,
    wrapped,
)
from mutation.faults._slots import by_request, by_slot
from portproof.reference.accept_draft_logits import accept_draft_logits as right


def _accepts(flaw: str, draw: float, p: float, q: float) -> bool:
    if flaw == "accepts-on-equality":
        return draw * q <= p
    return draw * (q + 1e-6 * (flaw == "epsilon-under-the-ratio")) < p


def _residual(flaw: str, p: Array, q: Array, token: int) -> Array:
    weights: Array = np.maximum(p - q, 0)
    if flaw == "only-the-rejected-token-removed":
        weights = p * (np.arange(len(p)) != token)
    if flaw == "small-residual-falls-back-to-p" and weights.sum() < 1e-3:
        return p
    return weights if weights.any() or flaw == "empty-residual-gives-token-zero" else p


def _sample(flaw: str, weights: Array, draw: float) -> int:
    if flaw == "ragged-vocabulary":
        weights = weights[: len(weights) // 8 * 8 or None]
    if flaw == "tiny-weights-dropped":
        weights = weights * (weights > 1e-6)
    sums = np.cumsum(weights, dtype=np.float16 if flaw == "float16-running-sum" else None)
    if flaw == "overshoot-takes-the-last-id":
        sums = np.cumsum(weights / sums[-1], dtype=np.float32)
        return min(int(np.searchsorted(sums, draw, "right")), len(sums) - 1)
    bar = draw * float(sums[-1])
    return int(np.argmax(sums >= bar if flaw == "samples-on-equality" else sums > bar))


def _accept(flaw: str, **case: Any) -> tuple[Array, Array]:
    ids, lengths = right(**case)
    for request, slot in enumerate(case["batch_slots"]):
        draft, draws = case["draft_ids"][slot], case["accept_draws"][slot].tolist()
        p, q, step = case["target_probs"][slot], case["draft_probs"][slot], 0
        while step < case["draft_lengths"][slot]:
            token = draft[step]
            if token == -1 and flaw != "placeholder-is-the-last-id":
                break
            if not _accepts(flaw, draws[step], float(p[step, token]), float(q[step, token])):
                break
            step += 1
        weights = p[step].astype(np.float64)
        if step < case["draft_lengths"][slot]:
            weights = _residual(flaw, weights, q[step], draft[step])
        elif flaw == "bonus-from-the-last-row":
            weights = p[-1].astype(np.float64)
        ids[request, :step], lengths[request] = draft[:step], step + 1
        ids[request, step] = _sample(flaw, weights, float(case["sample_draws"][slot]))
    return ids, lengths


FAULTS: dict[str, Fault] = {
    **by_slot(right),
    **variants(
        _accept,
        """accepts-on-equality epsilon-under-the-ratio only-the-rejected-token-removed
        small-residual-falls-back-to-p empty-residual-gives-token-zero ragged-vocabulary
        tiny-weights-dropped float16-running-sum overshoot-takes-the-last-id samples-on-equality
        placeholder-is-the-last-id bonus-from-the-last-row""",
    ),
    "sample-draws-by-request": by_request(right, "sample_draws"),
    "one-warp-of-draws": given(right, accept_draws=wrapped(32, 1)),
    "float16-draws": given(right, accept_draws=via(np.float16)),
    "bfloat16-draft-probs": given(right, draft_probs=via(BFLOAT16)),
    "memo-ignores-the-draft-probs": memoised_without(right, "draft_probs"),
}
