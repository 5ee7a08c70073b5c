"""How many rows a Conformer encoder makes of a clip, for any of its settings."""

from __future__ import annotations


def conformer_tokens(
    num_samples: int, hop_samples: int, subsampling_factor: int, causal: bool
) -> int:
    """Count the rows of one pass through NeMo's Conformer, the encoder of SALM and Parakeet.

    `salm_tokens` is this count for a hop of 160, a factor of 8 and an encoder that is not causal.

    1. The clip has `num_samples // hop_samples` mel frames.
    2. Convolutions of stride 2 halve them, `log2(subsampling_factor)` times. Each makes
       `ceil(n / 2)` of n. A causal one, which pads two on the left and one on the right, makes
       `n // 2 + 1`.

    So at a hop of 160, 16,000 samples are 13 rows with a factor of 8, or 14 if causal, and 25 with
    a factor of 4. The factor is 2, 4, 8, 16 or 32. A clip has at least two frames, and the count is
    exact past 2^31 samples.
    """
    rows = num_samples // hop_samples
    for _ in range(subsampling_factor.bit_length() - 1):
        rows = rows // 2 + 1 if causal else -(-rows // 2)
    return rows
