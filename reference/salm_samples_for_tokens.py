"""The inverse of `salm_tokens`, by which vLLM sizes its dummy audio and so its encoder cache."""

from __future__ import annotations

from portproof.reference.salm_tokens import salm_tokens

HOUR_SAMPLES = 3600 * 16_000


def salm_samples_for_tokens(tokens: int, chunk_samples: int | None) -> int:
    """Find the smallest n ≥ 1 for which `salm_tokens(n, chunk_samples)` is at least `tokens`.

    - A target of 1 or less gives 1.
    - A target that one hour of audio, 57,600,000 samples, cannot reach is refused: the cap is
      never the answer instead. Unchunked, an hour has 45,000 tokens; chunks can make it more.
    - The chunk is `None` or at least 1.
    """
    # The count never falls as a clip grows, so bisection finds the answer.
    too_few, enough = 0, 1
    while salm_tokens(enough, chunk_samples) < tokens:
        if enough == HOUR_SAMPLES:
            raise ValueError(f"an hour of audio has fewer than {tokens} tokens")
        too_few, enough = enough, min(2 * enough, HOUR_SAMPLES)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if salm_tokens(middle, chunk_samples) < tokens:
            too_few = middle
        else:
            enough = middle
    return enough
