"""Very rarely, the output holds a token to which the target model gives no probability."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "sglang-sampler-falls-back-to-the-last-token",
    "When no token is left to sample, SGLang emits the vocabulary's last",
    "sglang",
    grade="stated-limit",
    model="Speculative decoding",
)


def may_find_no_token(
    draft_probs: NDArray[Any], target_probs: NDArray[Any], sample_draws: NDArray[Any]
) -> bool:
    """Whether some target row differs from its draft's and is nowhere above it, or a draw is so
    near 1 that a float32 running sum may never pass it."""
    targets = target_probs[:, :-1]
    no_weight = (targets <= draft_probs).all(axis=2) & (targets < draft_probs).any(axis=2)
    return bool(no_weight.any() or (sample_draws >= 1 - 2.0**-20).any())


def ends_in_the_last_token(actual: Any, expected: Any, vocabulary: int) -> bool:
    """Whether each request is right, but that its sampled token may be the vocabulary's last."""
    return np.array_equal(actual[1], expected[1]) and all(
        np.array_equal(ids[: n - 1], right[: n - 1])
        and ids[n - 1] in (right[n - 1], vocabulary - 1)
        for ids, right, n in zip(actual[0], *expected, strict=True)
    )


KNOWN = [
    Known(
        "accept_draft_logits.matches-reference",
        case="rounding leaves no residual",
        region=may_find_no_token,
        kind="wrong",
        symptom=lambda message, actual, expected, target_probs: (
            "sampled token" in message
            and ends_in_the_last_token(actual, expected, target_probs.shape[2])
        ),
    ),
]
