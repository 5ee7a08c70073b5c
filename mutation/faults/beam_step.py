"""Faults in `beam_step`.

After TensorRT-LLM#15621 (a rank taken for a token or a parent; too few live candidates) and
joeynmt#148 (only the best candidate may end).
"""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    BFLOAT16,
    Array,
    Fault,
    first,
    given,
    giving,
    overwriting,
    stale,
    variants,
    via,
)
from portproof.reference.beam_step import beam_step as right


def _step(flaw: str, log_probs: Array, cum_log_probs: Array, end_ids: Array) -> Any:
    requests, width, vocabulary = log_probs.shape
    ids, parents = np.zeros((2, requests, width), np.int32)
    scores, finished = np.full((2, requests, width), -np.inf, np.float32)
    for request, end_id in enumerate(end_ids):
        sums = cum_log_probs[request, :, None] + log_probs[request]
        keys = {
            "ranks-by-the-step-alone": log_probs[request],
            "ranks-in-bfloat16": via(BFLOAT16)(sums),
        }.get(flaw, sums).copy()
        if flaw in ("one-token-a-beam", "w-tokens-a-beam"):
            np.put_along_axis(
                keys, np.argsort(-keys, axis=1)[:, 1 if flaw[0] == "o" else width :], -np.inf, 1
            )
        if flaw == "whole-warps-of-tokens" and vocabulary > 32:
            keys[:, vocabulary // 32 * 32 :] = -np.inf
        order = np.argsort(-keys, axis=None, kind="stable")[
            : width + 1 if flaw == "one-spare-candidate" else 2 * width
        ]
        live = 0
        for rank, index in enumerate(order):
            beam, token = divmod(int(index), vocabulary)
            if flaw == "ties-repeat-a-candidate":
                beam, token = divmod(int(np.argmax(keys == keys[beam, token])), vocabulary)
            if token == end_id and (end_id or flaw != "zero-is-no-end-id"):
                if rank < (1 if flaw == "only-the-best-may-end" else width):
                    finished[request, rank if flaw == "finished-by-rank" else beam] = sums[
                        beam, token
                    ]
            elif live < width:
                ids[request, live], scores[request, live] = token, sums[beam, token]
                parents[request, live] = beam + request * width * (
                    flaw == "parents-count-through-the-batch"
                )
                live += 1
        if flaw == "every-ending-is-set-aside":
            finished[request] = sums[:, end_id]
        if flaw == "sorted-by-parent":
            by_parent = np.argsort(parents[request], kind="stable")
            for part in (ids, parents, scores):
                part[request] = part[request, by_parent]
    return ids, parents, scores, finished


FAULTS: dict[str, Fault] = {
    **variants(
        _step,
        """ranks-by-the-step-alone ranks-in-bfloat16 one-token-a-beam w-tokens-a-beam
        whole-warps-of-tokens one-spare-candidate ties-repeat-a-candidate zero-is-no-end-id
        only-the-best-may-end finished-by-rank parents-count-through-the-batch
        every-ending-is-set-aside sorted-by-parent""",
    ),
    "first-end-id": given(right, end_ids=first),
    "int16-ids": giving(right, via(np.int16), 0),
    "uint8-parents": giving(right, via(np.uint8), 1),
    "clamps-log-probs": given(right, log_probs=lambda array: array.clip(min=-1e4)),
    "stale-scores": stale(right, "cum_log_probs"),
    "adds-in-place": overwriting(right, "cum_log_probs", lambda case, result: result[2]),
}
