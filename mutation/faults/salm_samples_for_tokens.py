"""Faults in `salm_samples_for_tokens`."""

import numpy as np

from mutation.faults._kinds import Fault, cached, given, giving, through_seconds, variants, via
from portproof.reference.salm_samples_for_tokens import HOUR_SAMPLES
from portproof.reference.salm_samples_for_tokens import salm_samples_for_tokens as right
from portproof.reference.salm_tokens import salm_tokens


def _samples(flaw: str, tokens: int, chunk_samples: int | None) -> int:
    most = salm_tokens(HOUR_SAMPLES, chunk_samples) if tokens >= 45_000 else 45_001
    if flaw == "answers-with-the-cap" and tokens > most:
        return HOUR_SAMPLES
    if flaw == "cap-rounded-up-to-a-power-of-two" and most < tokens <= 52_429 and not chunk_samples:
        return (tokens - 1) * 1280 + 160
    if flaw == "refuses-the-last-target" and tokens == most:
        raise ValueError("too many tokens")
    if flaw == "limit-ignores-chunks" and tokens > 45_000:
        raise ValueError("too many tokens")
    answer = right(tokens, chunk_samples)
    if flaw == "forgets-the-folded-tail" and chunk_samples and answer % chunk_samples == 320:
        return answer - 160
    if flaw == "twenty-four-bisections":
        step = HOUR_SAMPLES / 2**24
        return answer if tokens <= 1 else int(-(-answer // step) * step)
    return answer


FAULTS: dict[str, Fault] = {
    **variants(
        _samples,
        """answers-with-the-cap cap-rounded-up-to-a-power-of-two refuses-the-last-target
        limit-ignores-chunks forgets-the-folded-tail twenty-four-bisections""",
    ),
    "whole-hops": giving(right, lambda n: n if n == 1 else n + -n % 160),
    "zero-for-no-tokens": lambda tokens, chunk_samples: right(tokens, chunk_samples) * (tokens > 0),
    "negative-target-as-unsigned": given(right, tokens=via(np.uint32)),
    "uint16-target": given(right, tokens=lambda tokens: max(tokens, 0) % 2**16),
    "float32-answer": giving(right, via(np.float32)),
    "small-chunk-means-none": given(right, chunk_samples=lambda c: c if c and c >= 320 else None),
    "cache-ignores-the-chunk": cached(right, lambda c: c.tokens),
    "chunk-through-seconds": given(right, chunk_samples=through_seconds),
    "int32-chunk": given(right, chunk_samples=via(np.int32)),
    "float32-chunk": given(right, chunk_samples=via(np.float32)),
    "targets-of-16-bits-at-most": given(right, tokens=lambda n: n if n < 2**16 else 2**40),
}
